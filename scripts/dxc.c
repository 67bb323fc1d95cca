// Stands in for dxc.exe where only its library, dxcompiler.dll, is at hand. It takes dxc's own arguments: the one that
// ends in .hlsl or .c is the source, -Fo names the object and -Fc its disassembly.
#include <stdio.h>
#include <stdlib.h>
#include <wchar.h>

#define COBJMACROS
#include <windows.h>

#include <d3dcommon.h>

// dxcapi.h is C++ only, so these are the leading methods of three of its interfaces. An IDxcBlob is an ID3DBlob.
typedef struct dxc_text {
    const void* data;
    SIZE_T size;
    UINT code_page;
} dxc_text;

typedef const struct dxc_result_methods* dxc_result; // IDxcOperationResult
struct dxc_result_methods {
    void* unknown[3];
    HRESULT(WINAPI* get_status)(dxc_result*, HRESULT*);
    HRESULT(WINAPI* get_result)(dxc_result*, ID3DBlob**);
    HRESULT(WINAPI* get_errors)(dxc_result*, ID3DBlob**);
};

typedef const struct dxc_compiler_methods* dxc_compiler; // IDxcCompiler3
struct dxc_compiler_methods {
    void* unknown[3];
    HRESULT(WINAPI* compile)(dxc_compiler*, const dxc_text*, wchar_t**, UINT32, IUnknown*, REFIID, dxc_result**);
    HRESULT(WINAPI* disassemble)(dxc_compiler*, const dxc_text*, REFIID, dxc_result**);
};

typedef const struct dxc_utils_methods* dxc_utils; // IDxcUtils
struct dxc_utils_methods {
    void* unknown[3];
    void* unused_before[4];
    HRESULT(WINAPI* load_file)(dxc_utils*, const wchar_t*, UINT32*, ID3DBlob**);
    void* unused_between;
    HRESULT(WINAPI* create_include_handler)(dxc_utils*, IUnknown**);
};

static const GUID compiler_class = {0x73e22d93, 0xe6ce, 0x47f3, {0xb5, 0xbf, 0xf0, 0x66, 0x4f, 0x39, 0xc1, 0xb0}};
static const GUID compiler_id = {0x228b4687, 0x5a6a, 0x4730, {0x90, 0x0c, 0x97, 0x02, 0xb2, 0x20, 0x3f, 0x54}};
static const GUID utils_class = {0x6245d6af, 0x66e0, 0x48fd, {0x80, 0xb4, 0x4d, 0x27, 0x17, 0x96, 0x74, 0x8c}};
static const GUID utils_id = {0x4605c4cb, 0x2019, 0x492a, {0xad, 0xa4, 0x65, 0xf2, 0x0b, 0xb7, 0xd6, 0x7f}};
static const GUID result_id = {0xcedb484a, 0xd4e9, 0x445a, {0xb9, 0x91, 0xca, 0x21, 0xca, 0x15, 0x7d, 0xc2}};

__declspec(dllimport) HRESULT WINAPI DxcCreateInstance(REFCLSID class_id, REFIID interface_id, void* object);

static void require(int condition, const char* action, const wchar_t* subject) {
    if (condition)
        return;
    fprintf(stderr, "dxc: cannot %s %ls\n", action, subject);
    exit(1);
}

static dxc_text text_of(ID3DBlob* blob) {
    return (dxc_text){ID3D10Blob_GetBufferPointer(blob), ID3D10Blob_GetBufferSize(blob), 0};
}

// Prints the warnings and errors, and returns the output.
static dxc_text output_of(dxc_result* result, const wchar_t* source) {
    HRESULT status = E_FAIL;
    ID3DBlob* blob = NULL;
    if (SUCCEEDED((*result)->get_errors(result, &blob)) && blob)
        fprintf(stderr, "%.*s", (int)text_of(blob).size, (const char*)text_of(blob).data);
    (*result)->get_status(result, &status);
    require(SUCCEEDED(status) && SUCCEEDED((*result)->get_result(result, &blob)), "compile", source);
    return text_of(blob);
}

static void write_file(const wchar_t* path, dxc_text text) {
    FILE* file = _wfopen(path, L"wb");
    require(file && fwrite(text.data, 1, text.size, file) == text.size && fclose(file) == 0, "write", path);
}

int wmain(int argc, wchar_t** argv) {
    const wchar_t *source = NULL, *object = NULL, *listing = NULL;
    UINT32 count = 0; // of the arguments that are for the library, gathered at the front of argv
    for (int i = 1; i < argc; ++i) {
        const wchar_t* extension = wcsrchr(argv[i], L'.');
        if (extension && (wcscmp(extension, L".hlsl") == 0 || wcscmp(extension, L".c") == 0))
            source = argv[i];
        if (wcscmp(argv[i], L"-Fo") == 0)
            object = argv[++i];
        else if (wcscmp(argv[i], L"-Fc") == 0)
            listing = argv[++i];
        else
            argv[count++] = argv[i];
    }
    require(source != NULL, "find", L"a source among the arguments");

    dxc_compiler* compiler = NULL;
    dxc_utils* utils = NULL;
    IUnknown* includes = NULL;
    require(SUCCEEDED(DxcCreateInstance(&compiler_class, &compiler_id, &compiler)) &&
                SUCCEEDED(DxcCreateInstance(&utils_class, &utils_id, &utils)) &&
                SUCCEEDED((*utils)->create_include_handler(utils, &includes)),
            "start", L"dxcompiler.dll");

    ID3DBlob* file = NULL;
    require(SUCCEEDED((*utils)->load_file(utils, source, NULL, &file)), "read", source);
    dxc_text text = text_of(file);
    dxc_result* result = NULL;
    require(SUCCEEDED((*compiler)->compile(compiler, &text, argv, count, includes, &result_id, &result)), "compile",
            source);
    dxc_text code = output_of(result, source);
    if (object)
        write_file(object, code);
    if (listing) {
        require(SUCCEEDED((*compiler)->disassemble(compiler, &code, &result_id, &result)), "disassemble", source);
        dxc_text lines = output_of(result, source);
        lines.size = strnlen(lines.data, lines.size);
        write_file(listing, lines);
    }
    return 0;
}
