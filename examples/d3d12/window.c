#include "window.h"

#include <math.h>

static HWND open_window(void) {
    WNDCLASSW type = {.lpfnWndProc = DefWindowProcW,
                      .hInstance = GetModuleHandleW(NULL),
                      .hCursor = LoadCursor(NULL, IDC_ARROW),
                      .lpszClassName = L"meshlod"};
    DWORD style = WS_CAPTION | WS_SYSMENU | WS_VISIBLE;
    RECT frame = {0, 0, WIDTH, HEIGHT};
    AdjustWindowRect(&frame, style, FALSE);
    RegisterClassW(&type);
    HWND window = CreateWindowW(type.lpszClassName, L"meshlod", style, CW_USEDEFAULT, CW_USEDEFAULT,
                                frame.right - frame.left, frame.bottom - frame.top, NULL, NULL, type.hInstance, NULL);
    if (!window)
        fail_input("the window", "it cannot be opened");
    return window;
}

static IDXGISwapChain3* make_swap_chain(gpu_context* gpu, HWND window) {
    DXGI_SWAP_CHAIN_DESC1 desc = {.Width = WIDTH,
                                  .Height = HEIGHT,
                                  .Format = COLOR_FORMAT,
                                  .SampleDesc = {1, 0},
                                  .BufferUsage = DXGI_USAGE_RENDER_TARGET_OUTPUT,
                                  .BufferCount = 2,
                                  .SwapEffect = DXGI_SWAP_EFFECT_FLIP_DISCARD};
    IDXGISwapChain1* first;
    IDXGISwapChain3* chain;
    CHECK(IDXGIFactory6_CreateSwapChainForHwnd(gpu->factory, (IUnknown*)gpu->queue, window, &desc, NULL, NULL, &first));
    CHECK(IDXGIFactory6_MakeWindowAssociation(gpu->factory, window, DXGI_MWA_NO_ALT_ENTER));
    CHECK(IDXGISwapChain1_QueryInterface(first, &IID_IDXGISwapChain3, (void**)&chain));
    IDXGISwapChain1_Release(first);
    return chain;
}

static void present(gpu_context* gpu, IDXGISwapChain3* chain, gpu_resource* picture) {
    gpu_resource back = {.state = D3D12_RESOURCE_STATE_PRESENT};
    CHECK(IDXGISwapChain3_GetBuffer(chain, IDXGISwapChain3_GetCurrentBackBufferIndex(chain), &IID_ID3D12Resource,
                                    (void**)&back.handle));
    use_as(gpu, picture, D3D12_RESOURCE_STATE_COPY_SOURCE);
    use_as(gpu, &back, D3D12_RESOURCE_STATE_COPY_DEST);
    ID3D12GraphicsCommandList6_CopyResource(gpu->list, back.handle, picture->handle);
    use_as(gpu, &back, D3D12_RESOURCE_STATE_PRESENT);
    submit(gpu);
    ID3D12Resource_Release(back.handle);
    CHECK(IDXGISwapChain3_Present(chain, 1, 0));
}

// Returns whether the window is still open.
static bool handle_events(HWND window, float* distance) {
    for (MSG event; PeekMessageW(&event, NULL, 0, 0, PM_REMOVE); DispatchMessageW(&event)) {
        if (event.message == WM_MOUSEWHEEL) {
            float notches = (float)GET_WHEEL_DELTA_WPARAM(event.wParam) / WHEEL_DELTA;
            *distance = fminf(fmaxf(*distance * powf(0.85f, notches), 0.01f), 1000);
        }
        if (event.message == WM_KEYDOWN && event.wParam == VK_ESCAPE)
            DestroyWindow(window);
    }
    return IsWindow(window);
}

void run_window(sample_renderer* renderer) {
    HWND window = open_window();
    IDXGISwapChain3* chain = make_swap_chain(&renderer->gpu, window);
    ULONGLONG start = GetTickCount64();
    for (float distance = 1; handle_events(window, &distance);) {
        meshlod_view view = look_at_world(renderer->world, 2e-4f * (float)(GetTickCount64() - start), distance);
        draw_frame(renderer, &view, true);
        present(&renderer->gpu, chain, &renderer->color);
    }
    submit(&renderer->gpu); // waits for the last Present
    IDXGISwapChain3_Release(chain);
}
