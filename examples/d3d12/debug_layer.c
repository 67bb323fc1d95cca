#include "debug_layer.h"

#include <stdlib.h>

void enable_debug_layer(bool gpu_based_validation) {
    ID3D12Debug1* debug;
    if (FAILED(D3D12GetDebugInterface(&IID_ID3D12Debug1, (void**)&debug)))
        return;
    ID3D12Debug1_EnableDebugLayer(debug);
    ID3D12Debug1_SetEnableGPUBasedValidation(debug, gpu_based_validation);
    ID3D12Debug1_Release(debug);
}

ID3D12InfoQueue* find_debug_messages(ID3D12Device2* device) {
    ID3D12InfoQueue* messages;
    return SUCCEEDED(ID3D12Device2_QueryInterface(device, &IID_ID3D12InfoQueue, (void**)&messages)) ? messages : NULL;
}

// The queue's default filter keeps out the notes that say that an object was made or destroyed.
UINT64 drain_debug_messages(ID3D12InfoQueue* messages) {
    UINT64 count = ID3D12InfoQueue_GetNumStoredMessages(messages);
    for (UINT64 i = 0; i < count; ++i) {
        SIZE_T size = 0;
        CHECK(ID3D12InfoQueue_GetMessage(messages, i, NULL, &size));
        D3D12_MESSAGE* message = must_allocate(size, 1);
        CHECK(ID3D12InfoQueue_GetMessage(messages, i, message, &size));
        fprintf(stderr, "debug layer: %s\n", message->pDescription);
        free(message);
    }
    ID3D12InfoQueue_ClearStoredMessages(messages);
    return count;
}
