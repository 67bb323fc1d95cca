// Direct3D's debug layer, which comes with Windows' optional Graphics Tools.
#pragma once

#include "support.h"

#include <d3d12.h>

// Call it before the device is made. It does nothing where the layer is not installed.
void enable_debug_layer(bool gpu_based_validation);

// NULL if the layer is off.
ID3D12InfoQueue* find_debug_messages(ID3D12Device2* device);

// Prints the layer's messages, of any severity, and removes them. Returns how many there were.
UINT64 drain_debug_messages(ID3D12InfoQueue* messages);
