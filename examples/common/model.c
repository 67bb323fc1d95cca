#include "model.h"

#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <errno.h>
#include <math.h>
#include <meshoptimizer.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "files.h"

typedef struct aiVector3D vector;
typedef struct aiMatrix4x4 matrix;

enum {
    MAX_UV_SETS = 8, // with these two, a normal and a tangent, a vertex is within MESHLOD_MAX_ATTRIBUTE_FLOATS
    MAX_COLOR_SETS = 2,
    KEY_FLOATS = sizeof(uint64_t) / sizeof(float)
};

static const matrix identity = {1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};

// The merged scene. An offset is in floats from the start of a vertex, and 0 where no part has that attribute.
typedef struct merger {
    const struct aiScene* scene;
    size_t normal, tangent, uvs[MAX_UV_SETS], colors[MAX_COLOR_SETS], key, stride;
    float* vertices;
    uint32_t* indices;
    uint32_t* materials;
    size_t vertex_count, triangle_count;
    const struct aiMesh* bad_part; // one with an index out of range
} merger;

typedef void part_visitor(merger* merged, const struct aiMesh* part, const matrix* to_world);

// Assimp can merge a scene itself, but then drops the bones and leaves mirrored parts inside out.
static void visit_parts(merger* merged, const struct aiNode* node, matrix to_world, part_visitor* visit) {
    aiMultiplyMatrix4(&to_world, &node->mTransformation);
    for (unsigned i = 0; i < node->mNumMeshes; ++i)
        if (merged->scene->mMeshes[node->mMeshes[i]]->mPrimitiveTypes & aiPrimitiveType_TRIANGLE)
            visit(merged, merged->scene->mMeshes[node->mMeshes[i]], &to_world);
    for (unsigned i = 0; i < node->mNumChildren; ++i)
        visit_parts(merged, node->mChildren[i], to_world, visit);
}

// Assimp's own validation would also refuse a model for faults in its cameras, animations and textures.
static bool are_indices_in_range(const struct aiMesh* part) {
    for (unsigned f = 0; f < part->mNumFaces; ++f)
        for (unsigned k = 0; k < part->mFaces[f].mNumIndices; ++k)
            if (part->mFaces[f].mIndices[k] >= part->mNumVertices)
                return false;
    for (unsigned b = 0; b < part->mNumBones; ++b)
        for (unsigned w = 0; w < part->mBones[b]->mNumWeights; ++w)
            if (part->mBones[b]->mWeights[w].mVertexId >= part->mNumVertices)
                return false;
    return true;
}

// Counts, and sets the offset of each attribute in use to 1.
static void survey_part(merger* merged, const struct aiMesh* part, const matrix* to_world) {
    (void)to_world;
    if (!are_indices_in_range(part))
        merged->bad_part = part;
    merged->vertex_count += part->mNumVertices;
    merged->triangle_count += part->mNumFaces;
    merged->normal |= part->mNormals != NULL;
    merged->tangent |= part->mNormals && part->mTangents;
    merged->key |= part->mNumBones || part->mNumAnimMeshes;
    for (int set = 0; set < MAX_UV_SETS; ++set)
        merged->uvs[set] |= part->mTextureCoords[set] != NULL;
    for (int set = 0; set < MAX_COLOR_SETS; ++set)
        merged->colors[set] |= part->mColors[set] != NULL;
}

static void place(merger* merged, size_t* offset, size_t floats) {
    if (*offset) {
        *offset = merged->stride;
        merged->stride += floats;
    }
}

static void lay_out_vertex(merger* merged) {
    merged->stride = 3;
    place(merged, &merged->normal, 3);
    place(merged, &merged->tangent, 4);
    for (int set = 0; set < MAX_UV_SETS; ++set)
        place(merged, &merged->uvs[set], 2);
    for (int set = 0; set < MAX_COLOR_SETS; ++set)
        place(merged, &merged->colors[set], 4);
    place(merged, &merged->key, KEY_FLOATS);
}

// Leaves zero in place of a vector with no direction. Exporters write those, and NaN too, for degenerate triangles.
static void store_direction(float* out, vector v) {
    double length = sqrt((double)v.x * v.x + (double)v.y * v.y + (double)v.z * v.z);
    if (length > 0 && isfinite(length)) {
        vector unit = {(float)(v.x / length), (float)(v.y / length), (float)(v.z / length)};
        memcpy(out, &unit, sizeof(unit));
    }
}

static void copy_frames(const merger* merged, float* vertex, const struct aiMesh* part, const matrix* to_world) {
    struct aiMatrix3x3 for_tangents, for_normals;
    aiMatrix3FromMatrix4(&for_tangents, to_world);
    for_normals = for_tangents;
    aiMatrix3Inverse(&for_normals);
    aiTransposeMatrix3(&for_normals);
    for (unsigned v = 0; v < part->mNumVertices; ++v, vertex += merged->stride) {
        vector normal = part->mNormals[v];
        aiTransformVecByMatrix3(&normal, &for_normals);
        store_direction(vertex + merged->normal, normal);
        if (part->mTangents) {
            vector tangent = part->mTangents[v], bitangent = part->mBitangents[v], cross;
            aiTransformVecByMatrix3(&tangent, &for_tangents);
            aiTransformVecByMatrix3(&bitangent, &for_tangents);
            aiVector3CrossProduct(&cross, &normal, &tangent);
            store_direction(vertex + merged->tangent, tangent);
            vertex[merged->tangent + 3] = aiVector3DotProduct(&cross, &bitangent) < 0 ? -1.0f : 1.0f;
        }
    }
}

static void copy_sets(const merger* merged, float* vertex, const struct aiMesh* part) {
    static const struct aiColor4D white = {1, 1, 1, 1};
    for (unsigned v = 0; v < part->mNumVertices; ++v, vertex += merged->stride) {
        for (int set = 0; set < MAX_UV_SETS; ++set)
            if (part->mTextureCoords[set])
                memcpy(vertex + merged->uvs[set], &part->mTextureCoords[set][v], 2 * sizeof(float));
        for (int set = 0; set < MAX_COLOR_SETS; ++set)
            if (merged->colors[set])
                memcpy(vertex + merged->colors[set], part->mColors[set] ? &part->mColors[set][v] : &white,
                       sizeof(white));
    }
}

// FNV-1a, with a last mix so that sums of hashes do not cancel.
static uint64_t hash_bytes(uint64_t hash, const void* bytes, size_t size) {
    for (size_t i = 0; i < size; ++i)
        hash = (hash ^ ((const uint8_t*)bytes)[i]) * 0x100000001b3u;
    return (hash ^ hash >> 29) * 0xbf58476d1ce4e5b9u;
}

static void add_to_key(float* key, uint64_t hash) {
    uint64_t sum;
    memcpy(&sum, key, sizeof(sum));
    sum += hash;
    memcpy(key, &sum, sizeof(sum));
}

// A key sums a hash for each bone and morph target that moves the vertex, so their order does not matter.
static void copy_keys(const merger* merged, float* vertices, const struct aiMesh* part) {
    float* keys = vertices + merged->key;
    for (unsigned b = 0; b < part->mNumBones; ++b) {
        const struct aiBone* bone = part->mBones[b];
        uint64_t name = hash_bytes(1, bone->mName.data, bone->mName.length);
        for (const struct aiVertexWeight* w = bone->mWeights; w != bone->mWeights + bone->mNumWeights; ++w)
            if (w->mWeight != 0)
                add_to_key(keys + w->mVertexId * merged->stride, hash_bytes(name, &w->mWeight, sizeof(w->mWeight)));
    }
    for (unsigned t = 0; t < part->mNumAnimMeshes; ++t) {
        const struct aiAnimMesh* target = part->mAnimMeshes[t];
        for (unsigned v = 0; target->mVertices && v < target->mNumVertices && v < part->mNumVertices; ++v)
            if (!aiVector3AreEqual(&target->mVertices[v], &part->mVertices[v]))
                add_to_key(keys + v * merged->stride, hash_bytes(t + 2, &target->mVertices[v], sizeof(vector)));
    }
}

static void copy_part(merger* merged, const struct aiMesh* part, const matrix* to_world) {
    float* vertices = merged->vertices + merged->vertex_count * merged->stride;
    bool moved = !aiMatrix4AreEqual(to_world, &identity);
    for (unsigned v = 0; v < part->mNumVertices; ++v) {
        vector position = part->mVertices[v];
        if (moved)
            aiTransformVecByMatrix4(&position, to_world);
        memcpy(vertices + v * merged->stride, &position, sizeof(position));
    }
    if (merged->normal && part->mNormals)
        copy_frames(merged, vertices, part, to_world);
    if (merged->stride > 3)
        copy_sets(merged, vertices, part);
    if (merged->key)
        copy_keys(merged, vertices, part);

    bool mirrored = aiMatrix4Determinant(to_world) < 0;
    for (const struct aiFace* face = part->mFaces; face != part->mFaces + part->mNumFaces; ++face) {
        if (face->mNumIndices != 3)
            continue;
        for (size_t k = 0; k < 3; ++k)
            merged->indices[3 * merged->triangle_count + k] =
                (uint32_t)merged->vertex_count + face->mIndices[mirrored ? 2 - k : k];
        merged->materials[merged->triangle_count++] = part->mMaterialIndex;
    }
    merged->vertex_count += part->mNumVertices;
}

// Where the scene has normals but a vertex has none, it takes that of a triangle that names it.
static void fill_missing_normals(const merger* merged) {
    for (size_t i = 0; i < 3 * merged->triangle_count; ++i) {
        float* normal = merged->vertices + merged->indices[i] * merged->stride + merged->normal;
        if (normal[0] != 0 || normal[1] != 0 || normal[2] != 0)
            continue;
        vector corners[3], cross;
        for (size_t k = 0; k < 3; ++k)
            memcpy(&corners[k], merged->vertices + merged->indices[i - i % 3 + k] * merged->stride, sizeof(vector));
        aiVector3Subtract(&corners[1], &corners[0]);
        aiVector3Subtract(&corners[2], &corners[0]);
        aiVector3CrossProduct(&cross, &corners[1], &corners[2]);
        store_direction(normal, cross);
    }
}

// The library welds for itself, but keeps every source vertex, and formats such as OBJ and STL give three a triangle.
static void weld(merger* merged) {
    size_t size = merged->stride * sizeof(float), index_count = 3 * merged->triangle_count;
    uint32_t* remap = must_allocate(merged->vertex_count, sizeof(uint32_t));
    size_t count =
        meshopt_generateVertexRemap(remap, merged->indices, index_count, merged->vertices, merged->vertex_count, size);
    float* welded = must_allocate(count, size);
    meshopt_remapVertexBuffer(welded, merged->vertices, merged->vertex_count, size, remap);
    meshopt_remapIndexBuffer(merged->indices, merged->indices, index_count, remap);
    free(remap);
    free(merged->vertices);
    merged->vertices = welded;
    merged->vertex_count = count;
}

static void describe_attribute(model* out, const merger* merged, size_t offset, meshlod_attribute_kind kind) {
    if (offset)
        out->attributes[out->mesh.attribute_count++] =
            (meshlod_attribute){.data = merged->vertices + offset, .stride = out->mesh.position_stride, .kind = kind};
}

static void describe(model* out, const merger* merged) {
    out->mesh = (meshlod_mesh){.positions = merged->vertices,
                               .position_stride = merged->stride * sizeof(float),
                               .vertex_count = merged->vertex_count,
                               .indices = merged->indices,
                               .triangle_count = merged->triangle_count,
                               .materials = merged->materials,
                               .attributes = out->attributes};
    describe_attribute(out, merged, merged->normal, MESHLOD_ATTRIBUTE_NORMAL);
    describe_attribute(out, merged, merged->tangent, MESHLOD_ATTRIBUTE_TANGENT);
    for (int set = 0; set < MAX_UV_SETS; ++set)
        describe_attribute(out, merged, merged->uvs[set], MESHLOD_ATTRIBUTE_UV);
    for (int set = 0; set < MAX_COLOR_SETS; ++set)
        describe_attribute(out, merged, merged->colors[set], MESHLOD_ATTRIBUTE_COLOR);
    if (merged->key) {
        out->mesh.keys = merged->vertices + merged->key;
        out->mesh.key_size = sizeof(uint64_t);
        out->mesh.key_stride = out->mesh.position_stride;
    }
}

static bool merge_scene(model* out, bool positions_only, meshlod_message* message) {
    merger survey = {.scene = out->scene};
    visit_parts(&survey, out->scene->mRootNode, identity, survey_part);
    if (survey.bad_part)
        return set_message(message, "an index is out of range of the %u vertices", survey.bad_part->mNumVertices);
    if (survey.triangle_count == 0)
        return set_message(message, "the file has no triangle");
    if (survey.triangle_count > MESHLOD_MAX_TRIANGLES || survey.vertex_count > MESHLOD_MAX_VERTICES)
        return set_message(message, "%zu triangles over %zu vertices are past the limits of %u and %u",
                           survey.triangle_count, survey.vertex_count, MESHLOD_MAX_TRIANGLES, MESHLOD_MAX_VERTICES);

    merger merged = positions_only ? (merger){.scene = out->scene} : survey;
    lay_out_vertex(&merged);
    merged.vertices = must_allocate(survey.vertex_count, merged.stride * sizeof(float));
    merged.indices = must_allocate(survey.triangle_count, 3 * sizeof(uint32_t));
    merged.materials = must_allocate(survey.triangle_count, sizeof(uint32_t));
    merged.vertex_count = merged.triangle_count = 0;
    visit_parts(&merged, out->scene->mRootNode, identity, copy_part);
    if (merged.normal)
        fill_missing_normals(&merged);
    weld(&merged);
    if (positions_only || out->scene->mNumMaterials < 2) {
        free(merged.materials);
        merged.materials = NULL;
    }
    describe(out, &merged);
    return true;
}

static bool contains(const char* bytes, size_t size, const char* text) {
    size_t length = strlen(text);
    for (size_t i = 0; i + length <= size; ++i)
        if (bytes[i] == text[0] && memcmp(bytes + i, text, length) == 0)
            return true;
    return false;
}

// Assimp's own message for a compressed glTF file says nothing of how to go on, or not even that it is compressed.
static bool explain_failure(const char* path, meshlod_message* message) {
    void* bytes;
    size_t size;
    if (!read_file(&bytes, &size, path, message))
        return false;
    const char* compression = contains(bytes, size, "\"KHR_draco_mesh_compression\"") ? "Draco"
                              : contains(bytes, size, "_meshopt_compression\"")       ? "meshopt"
                                                                                      : NULL;
    free(bytes);
    if (compression)
        return set_message(message,
                           "it uses %s compression, which this build of Assimp cannot decode. Undo it with "
                           "`gltf-transform cp IN.glb OUT.glb`, or export it again without compression",
                           compression);
    return set_message(message, "%s", size ? aiGetErrorString() : "the file is empty");
}

static meshlod_message crash_report;

static void report_crash(int number) {
    (void)number;
    (void)!write(STDERR_FILENO, crash_report.text, strlen(crash_report.text));
    _exit(1);
}

// Assimp 6.0 crashes on some damaged files, and on a few sound ones, such as a glTF skin with no bind matrices.
static const struct aiScene* import_scene(const char* path) {
    set_message(&crash_report,
                "%.150s: Assimp crashed on it: it is damaged, or has something that Assimp cannot read\n", path);
    struct sigaction report = {.sa_handler = report_crash}, on_fault, on_abort;
    sigaction(SIGSEGV, &report, &on_fault);
    sigaction(SIGABRT, &report, &on_abort);
    const struct aiScene* scene = aiImportFile(path, aiProcess_Triangulate);
    sigaction(SIGSEGV, &on_fault, NULL);
    sigaction(SIGABRT, &on_abort, NULL);
    return scene;
}

bool read_model(model* out, const char* path, uint32_t flags, meshlod_message* message) {
    memset(out, 0, sizeof(*out));
    if (access(path, R_OK) != 0)
        return set_message(message, "%s", strerror(errno));
    out->scene = import_scene(path);
    if (!out->scene)
        return explain_failure(path, message);
    bool ok = merge_scene(out, flags & MODEL_POSITIONS_ONLY, message);
    if (!ok || !(flags & MODEL_KEEP_SCENE)) {
        aiReleaseImport(out->scene);
        out->scene = NULL;
    }
    return ok;
}

void free_model(model* loaded) {
    free((void*)loaded->mesh.positions);
    free((void*)loaded->mesh.indices);
    free((void*)loaded->mesh.materials);
    aiReleaseImport(loaded->scene);
    memset(loaded, 0, sizeof(*loaded));
}
