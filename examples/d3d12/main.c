// Draws a built file with Direct3D 12. Start with sample.hlsl and renderer.c: the rest is what an engine has already.
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#include "check.h"
#include "window.h"

static int usage(void) {
    fputs("usage: meshlod-d3d12 IN.mlod [--path simple|scene|vertex] [--instances N] [-o OUT.png]\n"
          "With -o it opens no window, and fails unless the GPU draws the meshlets that the CPU selects.\n",
          stderr);
    return 2;
}

int wmain(int argc, wchar_t** argv) {
    const wchar_t *input = NULL, *picture = NULL, *path_name = L"simple", *instances = L"1";
    for (int i = 1; i < argc; ++i) {
        if (i + 1 < argc && wcscmp(argv[i], L"-o") == 0)
            picture = argv[++i];
        else if (i + 1 < argc && wcscmp(argv[i], L"--path") == 0)
            path_name = argv[++i];
        else if (i + 1 < argc && wcscmp(argv[i], L"--instances") == 0)
            instances = argv[++i];
        else if (!input && argv[i][0] != L'-')
            input = argv[i];
        else
            return usage();
    }
    static const wchar_t* const path_names[] = {L"simple", L"scene", L"vertex"};
    draw_path path = PATH_SIMPLE;
    while (path < PATH_VERTEX && wcscmp(path_name, path_names[path]) != 0)
        ++path;
    wchar_t* rest;
    unsigned long count = wcstoul(instances, &rest, 10);
    if (!input || wcscmp(path_name, path_names[path]) != 0 || *rest || count < 1 || count > MESHLOD_MAX_INSTANCES)
        return usage();

    sample_world world = load_world(input, count);
    sample_renderer renderer = make_renderer(&world, path);
    bool passed = true;
    if (picture)
        passed = check_renderer(&renderer, picture);
    else
        run_window(&renderer);
    release_world(&world);
    return passed ? 0 : 1;
}
