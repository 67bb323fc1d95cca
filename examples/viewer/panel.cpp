#include <imgui.h>
#include <imgui_impl_glfw.h>
#include <imgui_impl_vulkan.h>

#include "meshlod.h"

extern "C" {
#include "../vulkan/swapchain.h"
#include "panel.h"
}

void open_panel(GLFWwindow* window, const gpu_device* gpu) {
    static const VkFormat format = GPU_COLOR_FORMAT;
    ImGui::CreateContext();
    ImGui::GetIO().IniFilename = nullptr;
    ImGui_ImplGlfw_InitForVulkan(window, true);
    ImGui_ImplVulkan_InitInfo info = {};
    info.ApiVersion = VK_API_VERSION_1_3;
    info.Instance = gpu->instance;
    info.PhysicalDevice = gpu->physical;
    info.Device = gpu->device;
    info.QueueFamily = gpu->abilities.queue_family;
    info.Queue = gpu->queue;
    info.DescriptorPoolSize = 16;
    info.MinImageCount = info.ImageCount = SWAPCHAIN_BATCHES + 1;
    info.UseDynamicRendering = true;
    info.PipelineInfoMain.PipelineRenderingCreateInfo.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO;
    info.PipelineInfoMain.PipelineRenderingCreateInfo.colorAttachmentCount = 1;
    info.PipelineInfoMain.PipelineRenderingCreateInfo.pColorAttachmentFormats = &format;
    info.CheckVkResultFn = [](VkResult result) { gpu_check(result, "drawing the panel"); };
    ImGui_ImplVulkan_Init(&info);
}

void close_panel(void) {
    ImGui_ImplVulkan_Shutdown();
    ImGui_ImplGlfw_Shutdown();
    ImGui::DestroyContext();
}

bool panel_has_mouse(void) {
    return ImGui::GetIO().WantCaptureMouse;
}

bool panel_has_keys(void) {
    return ImGui::GetIO().WantTextInput;
}

// `allowed` says which of the words may be picked.
template <typename Test>
static void choose(const char* label, uint32_t* choice, const char* const* words, uint32_t count, Test allowed) {
    if (!ImGui::BeginCombo(label, words[*choice]))
        return;
    for (uint32_t i = 0; i < count; ++i)
        if (ImGui::Selectable(words[i], i == *choice, allowed(i) ? 0 : ImGuiSelectableFlags_Disabled))
            *choice = i;
    ImGui::EndCombo();
}

static void show_switches(viewer* shown) {
    static const char* const shadow_names[] = {"none", "maps", "rays"};
    settings* asked = shown->asked;
    ImGui::SliderFloat("pixels of error", &asked->view.threshold, 1.0f / 16, 4096, "%.2f",
                       ImGuiSliderFlags_Logarithmic | ImGuiSliderFlags_AlwaysClamp);
    choose("colour", &asked->color, color_names, EXAMPLE_COLOR_COUNT, [](uint32_t) { return true; });
    if (ImGui::Checkbox("freeze selection", &shown->frozen))
        shown->frozen_camera = shown->camera;
    if (draws_whole_meshes(asked))
        return;
    bool occlusion = !asked->no_occlusion;
    ImGui::SameLine();
    ImGui::Checkbox("occlusion", &occlusion);
    asked->no_occlusion = !occlusion;
    choose("path", &asked->path, path_names, PATH_COUNT, [=](uint32_t path) { return can_draw(shown, path); });
    choose("shadows", &asked->shadows, shadow_names, IM_ARRAYSIZE(shadow_names), [=](uint32_t kind) {
        if (kind == SHADOWS_RAYS)
            return shown->rays.planner && (asked->path == PATH_RASTER || asked->path == PATH_RAYS);
        return kind == SHADOWS_NONE || shown->drawer.gpu->abilities.compute_raster;
    });
    choose("full detail", &asked->comparison, comparison_names, EXAMPLE_COMPARE_COUNT,
           [=](uint32_t) { return can_compare(shown); });
    if (asked->comparison == EXAMPLE_COMPARE_SPLIT)
        ImGui::SliderFloat("divide", &asked->divide, 0, 1, "%.2f", ImGuiSliderFlags_AlwaysClamp);
}

static void show_count(const char* name, uint32_t count) {
    ImGui::Text("%-22s%10u", name, count);
}

static void show_counts(const viewer* shown) {
    const meshlod_scene_report* report = &shown->result.report;
    show_count("instances", shown->instance_count);
    show_count("meshlets tested", report->meshlets_tested);
    show_count("meshlets drawn", report->meshlets_drawn);
    show_count("triangles drawn", report->triangles_drawn);
    if (shown->asked->comparison && can_compare(shown))
        show_count("at full detail", shown->reference.report.triangles_drawn);
    if (shown->incomplete_frames > 0)
        show_count("frames that overflowed", shown->incomplete_frames);
}

static void show_times(const viewer* shown) {
    const double* times = shown->result.milliseconds;
    ImGui::Text("%-22s%10.2f", "selection", selection_milliseconds(&shown->result));
    ImGui::Text("%-22s%10.2f", "drawing", times[MESHLOD_PASS_DRAW] + times[MESHLOD_PASS_RASTER]);
    ImGui::Text("%-22s%10.2f", "shading and rays", times[PASS_BIN_PIXELS] + times[PASS_SHADE] + times[PASS_TRACE]);
    ImGui::Text("%-22s%10.2f", "all on the GPU", frame_milliseconds(&shown->result));
    ImGui::Text("%-22s%10.2f", "from frame to frame", 1000.0 / ImGui::GetIO().Framerate);
}

static void show_bytes(const char* name, uint64_t bytes) {
    ImGui::Text("%-22s%10.1f", name, static_cast<double>(bytes) / (1 << 20));
}

static void show_memory(const viewer* shown) {
    const renderer* drawer = &shown->drawer;
    uint64_t arrays = 0;
    for (const gpu_buffer& buffer : drawer->arrays)
        arrays += buffer.size;
    if (const meshlod_pool* pool = shown->pages.pool) {
        show_bytes("pages resident", pool->budget_used);
        show_bytes("their budget", get_budget(shown->asked));
        show_bytes("always resident", pool->pinned_used);
    }
    show_bytes(shown->pages.pool ? "instances" : "meshes and instances", arrays);
    show_bytes("selection's buffers", drawer->work.size + drawer->pyramid.size);
    show_bytes("textures", shown->materials.bytes);
    if (shown->rays.planner)
        show_bytes("ray structures", shown->rays.report.bytes);
}

static void show_loading(const viewer* shown) {
    show_count("pages resident", shown->pages.pool->resident_pages);
    show_count("pages missing", shown->pages.pool->missing_pages);
    show_count("images to come", shown->materials.jobs.count);
}

static bool begin_section(const char* name) {
    return ImGui::CollapsingHeader(name, ImGuiTreeNodeFlags_DefaultOpen);
}

static void show_panel(viewer* shown) {
    ImGui::SetNextWindowPos(ImVec2(8, 8), ImGuiCond_FirstUseEver);
    if (ImGui::Begin("meshlod (Tab hides)", nullptr, ImGuiWindowFlags_AlwaysAutoResize)) {
        ImGui::PushItemWidth(9 * ImGui::GetFontSize());
        show_switches(shown);
        ImGui::PopItemWidth();
        if (begin_section("Counts"))
            show_counts(shown);
        if (begin_section("Milliseconds"))
            show_times(shown);
        if (begin_section("Memory, MB"))
            show_memory(shown);
        if (shown->pages.pool && begin_section("Loading"))
            show_loading(shown);
    }
    ImGui::End();
}

void update_panel(viewer* shown) {
    ImGui_ImplVulkan_NewFrame();
    ImGui_ImplGlfw_NewFrame();
    ImGui::NewFrame();
    if (!shown->asked->no_panel)
        show_panel(shown);
    ImGui::Render();
}

void record_panel(const gpu_device* gpu, const gpu_image* image) {
    VkRenderingAttachmentInfo target = {};
    target.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO;
    target.imageView = image->view;
    target.imageLayout = VK_IMAGE_LAYOUT_GENERAL;
    VkRenderingInfo info = {};
    info.sType = VK_STRUCTURE_TYPE_RENDERING_INFO;
    info.renderArea.extent = {image->width, image->height};
    info.layerCount = info.colorAttachmentCount = 1;
    info.pColorAttachments = &target;
    vkCmdBeginRendering(gpu->commands, &info);
    ImGui_ImplVulkan_RenderDrawData(ImGui::GetDrawData(), gpu->commands);
    vkCmdEndRendering(gpu->commands);
}
