// The sample's reading of the debug layer, against a stand-in for its queue: Wine has no such layer.
#include <initguid.h>

#include "../../examples/d3d12/debug_layer.h"

static const char* const texts[] = {"an error", "a warning"};
static UINT64 stored;

static UINT64 STDMETHODCALLTYPE count_messages(ID3D12InfoQueue* queue) {
    (void)queue;
    return stored;
}

static void STDMETHODCALLTYPE clear_messages(ID3D12InfoQueue* queue) {
    (void)queue;
    stored = 0;
}

// As the real one, it first says how much room a message needs, with its text after it.
static HRESULT STDMETHODCALLTYPE get_message(ID3D12InfoQueue* queue, UINT64 index, D3D12_MESSAGE* out, SIZE_T* size) {
    (void)queue;
    SIZE_T length = strlen(texts[index]) + 1;
    if (out && *size < sizeof(*out) + length)
        return E_INVALIDARG;
    if (out)
        *out = (D3D12_MESSAGE){.Severity = index ? D3D12_MESSAGE_SEVERITY_WARNING : D3D12_MESSAGE_SEVERITY_ERROR,
                               .pDescription = memcpy(out + 1, texts[index], length)};
    *size = sizeof(*out) + length;
    return S_OK;
}

int main(void) {
    ID3D12InfoQueueVtbl methods = {
        .GetNumStoredMessages = count_messages, .GetMessage = get_message, .ClearStoredMessages = clear_messages};
    ID3D12InfoQueue queue = {&methods};
    stored = ARRAYSIZE(texts);
    int first = (int)drain_debug_messages(&queue);
    fprintf(stderr, "%d, then %d\n", first, (int)drain_debug_messages(&queue));
    return 0;
}
