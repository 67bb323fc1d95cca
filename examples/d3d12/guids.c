// Defines the ids of the COM interfaces, since MinGW's libraries lack the newer ones.
#include "support.h"

#include <initguid.h>

#include <d3d12.h>
#include <dxgi1_6.h>
#include <wincodec.h>
