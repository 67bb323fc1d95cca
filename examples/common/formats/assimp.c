// Every other format, through Assimp.
#include <assimp/cexport.h>
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>
#include <stdlib.h>

#include "../hash.h"
#include "formats.h"

// Assimp's own validation would also refuse a model for faults in its cameras, animations and textures.
static bool are_indices_in_range(const struct aiMesh* mesh) {
    for (unsigned f = 0; f < mesh->mNumFaces; ++f)
        for (unsigned k = 0; k < mesh->mFaces[f].mNumIndices; ++k)
            if (mesh->mFaces[f].mIndices[k] >= mesh->mNumVertices)
                return false;
    for (unsigned b = 0; b < mesh->mNumBones; ++b)
        for (unsigned w = 0; w < mesh->mBones[b]->mNumWeights; ++w)
            if (mesh->mBones[b]->mWeights[w].mVertexId >= mesh->mNumVertices)
                return false;
    return true;
}

// The first `floats` of each item; NULL for NULL.
static float* copy_floats(const void* items, size_t item_size, size_t count, size_t floats) {
    float* copy = items ? must_allocate(count, floats * sizeof(float)) : NULL;
    for (size_t v = 0; items && v < count; ++v)
        memcpy(copy + v * floats, (const char*)items + v * item_size, floats * sizeof(float));
    return copy;
}

static float* copy_tangents(const struct aiMesh* mesh) {
    float* tangents = must_allocate(mesh->mNumVertices, 4 * sizeof(float));
    for (size_t v = 0; v < mesh->mNumVertices; ++v) {
        struct aiVector3D cross;
        aiVector3CrossProduct(&cross, mesh->mNormals + v, mesh->mTangents + v);
        memcpy(tangents + 4 * v, mesh->mTangents + v, sizeof(struct aiVector3D));
        tangents[4 * v + 3] = aiVector3DotProduct(&cross, mesh->mBitangents + v) < 0 ? -1.0f : 1.0f;
    }
    return tangents;
}

// A key sums a hash for each bone and morph target that moves the vertex, so their order does not matter.
static uint64_t* make_keys(const struct aiMesh* mesh) {
    uint64_t* keys = must_allocate(mesh->mNumVertices, sizeof(uint64_t));
    for (unsigned b = 0; b < mesh->mNumBones; ++b) {
        const struct aiBone* bone = mesh->mBones[b];
        uint64_t name = hash_bytes(0, bone->mName.data, bone->mName.length);
        for (unsigned w = 0; w < bone->mNumWeights; ++w)
            if (bone->mWeights[w].mWeight != 0)
                keys[bone->mWeights[w].mVertexId] += hash_bytes(name, &bone->mWeights[w].mWeight, sizeof(ai_real));
    }
    for (unsigned t = 0; t < mesh->mNumAnimMeshes; ++t) {
        const struct aiAnimMesh* target = mesh->mAnimMeshes[t];
        for (unsigned v = 0; target->mVertices && v < target->mNumVertices && v < mesh->mNumVertices; ++v)
            if (!aiVector3AreEqual(target->mVertices + v, mesh->mVertices + v))
                keys[v] += hash_bytes(t, target->mVertices + v, sizeof(struct aiVector3D));
    }
    return keys;
}

static mesh_part copy_mesh(const struct aiMesh* mesh) {
    size_t count = mesh->mNumVertices, size = sizeof(struct aiVector3D);
    mesh_part part = {.vertex_count = count, .material = mesh->mMaterialIndex};
    part.positions = must_allocate(count, 3 * sizeof(double));
    for (size_t v = 0; v < count; ++v) {
        double position[3] = {mesh->mVertices[v].x, mesh->mVertices[v].y, mesh->mVertices[v].z};
        memcpy(part.positions + 3 * v, position, sizeof(position));
    }
    part.attributes[PART_NORMAL] = copy_floats(mesh->mNormals, size, count, 3);
    part.attributes[PART_TANGENT] = mesh->mNormals && mesh->mTangents && mesh->mBitangents ? copy_tangents(mesh) : NULL;
    for (int set = 0; set < MAX_UV_SETS; ++set)
        part.attributes[PART_UV + set] = copy_floats(mesh->mTextureCoords[set], size, count, 2);
    for (int set = 0; set < MAX_COLOR_SETS; ++set)
        part.attributes[PART_COLOR + set] = copy_floats(mesh->mColors[set], sizeof(struct aiColor4D), count, 4);
    part.keys = mesh->mNumBones || mesh->mNumAnimMeshes ? make_keys(mesh) : NULL;
    part.indices = must_allocate(mesh->mNumFaces, 3 * sizeof(uint32_t));
    for (unsigned f = 0; f < mesh->mNumFaces; ++f)
        if (mesh->mFaces[f].mNumIndices == 3)
            memcpy(part.indices + 3 * part.triangle_count++, mesh->mFaces[f].mIndices, 3 * sizeof(uint32_t));
    return part;
}

// Assimp can merge a scene itself, but then drops the bones and leaves mirrored parts inside out.
static void place_node(model_parts* out, const struct aiNode* node, const affine* parent) {
    const struct aiMatrix4x4* m = &node->mTransformation;
    affine local = {{{m->a1, m->a2, m->a3, m->a4}, {m->b1, m->b2, m->b3, m->b4}, {m->c1, m->c2, m->c3, m->c4}}};
    affine world = affine_multiply(parent, &local);
    for (unsigned i = 0; i < node->mNumMeshes; ++i)
        if (node->mMeshes[i] < out->parts.count)
            place_part(out, node->mMeshes[i], &world);
    for (unsigned i = 0; i < node->mNumChildren; ++i)
        place_node(out, node->mChildren[i], &world);
}

static void name_materials(gltf* document, const struct aiScene* scene) {
    for (unsigned m = 0; m < scene->mNumMaterials; ++m) {
        struct aiString name = {0};
        int two_sided = 0;
        aiGetMaterialString(scene->mMaterials[m], AI_MATKEY_NAME, &name);
        aiGetMaterialIntegerArray(scene->mMaterials[m], AI_MATKEY_TWOSIDED, &two_sided, NULL);
        uint32_t index = add_plain_material(document, name.data, name.length);
        json_object_set_new(get_item(document->root, "materials", index), "doubleSided", json_boolean(two_sided));
    }
}

// `out` has been made, and knows its folder.
static bool export_scene(gltf* out, const struct aiScene* scene, meshlod_message* message) {
    const struct aiExportDataBlob* blob = aiExportSceneToBlob(scene, "glb2", 0);
    if (!blob)
        return set_message(message, "Assimp cannot turn it into glTF");
    byte_span content = {keep_memory(out, memcpy(must_allocate(blob->size, 1), blob->data, blob->size)), blob->size};
    aiReleaseExportBlob(blob);
    return parse_gltf(out, content, message);
}

// The exporter wants a mesh, so it gets one triangle.
static bool export_materials(gltf* out, const struct aiScene* scene, meshlod_message* message) {
    unsigned indices[3] = {0, 1, 2};
    struct aiVector3D corners[3] = {{0, 0, 0}, {1, 0, 0}, {0, 1, 0}};
    struct aiFace face = {3, indices};
    struct aiMesh triangle = {.mPrimitiveTypes = aiPrimitiveType_TRIANGLE,
                              .mNumVertices = 3,
                              .mVertices = corners,
                              .mNumFaces = 1,
                              .mFaces = &face},
                  *meshes = &triangle;
    struct aiNode root = {.mName = {4, "root"}, .mNumMeshes = 1, .mMeshes = indices};
    aiIdentityMatrix4(&root.mTransformation);
    struct aiScene materials = {.mFlags = AI_SCENE_FLAGS_NON_VERBOSE_FORMAT,
                                .mRootNode = &root,
                                .mNumMeshes = 1,
                                .mMeshes = &meshes,
                                .mNumMaterials = scene->mNumMaterials,
                                .mMaterials = scene->mMaterials,
                                .mNumTextures = scene->mNumTextures,
                                .mTextures = scene->mTextures};
    return export_scene(out, &materials, message);
}

// Assimp 6.0 crashes on some damaged files, and on a few sound ones. Until release_scene, that ends the program with
// a message.
static const struct aiScene* import_scene(const char* path, meshlod_message* message) {
    static meshlod_message report;
    set_message(&report, "%.150s: Assimp crashed on it: it is damaged, or has something that Assimp cannot read\n",
                path);
    exit_on_crash(report.text);
    const struct aiScene* scene = aiImportFile(path, aiProcess_Triangulate);
    if (!scene)
        set_message(message, "%s", aiGetErrorString());
    for (unsigned m = 0; scene && m < scene->mNumMeshes; ++m)
        if (!are_indices_in_range(scene->mMeshes[m]) || scene->mMeshes[m]->mMaterialIndex >= scene->mNumMaterials) {
            set_message(message, "an index of mesh %u is out of range", m);
            aiReleaseImport(scene);
            return NULL;
        }
    return scene;
}

static void release_scene(const struct aiScene* scene) {
    aiReleaseImport(scene);
    exit_on_crash(NULL);
}

bool read_with_assimp(model_parts* out, const model_file* file, meshlod_message* message) {
    const struct aiScene* scene = import_scene(file->path, message);
    bool ok = scene != NULL;
    for (unsigned m = 0; ok && m < scene->mNumMeshes; ++m) {
        mesh_part part = copy_mesh(scene->mMeshes[m]);
        add_part(out, &part);
    }
    if (ok && scene->mRootNode)
        place_node(out, scene->mRootNode, &affine_identity);
    if (ok && out->placements.count && file->flags & MODEL_KEEP_MATERIALS)
        ok = export_materials(out->document, scene, message);
    else if (ok)
        name_materials(out->document, scene);
    release_scene(scene);
    return ok;
}

bool convert_with_assimp(gltf* out, const char* path, meshlod_message* message) {
    const struct aiScene* scene = import_scene(path, message);
    bool ok = scene && export_scene(out, scene, message);
    release_scene(scene);
    return ok;
}
