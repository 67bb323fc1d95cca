#include "gltf.h"

#include <assimp/cexport.h>
#include <assimp/cimport.h>
#include <assimp/scene.h>
#include <stdlib.h>
#include <string.h>

#include "../common/files.h"

// The first `floats` of an attribute for each vertex in use, each padded with zeros to `size` bytes. NULL with no slot.
static void* gather(const meshlod_vertices* vertices, const compact_vertices* used, const meshlod_attribute_slot* slot,
                    size_t floats, size_t size) {
    char* array = slot ? must_allocate(used->count, size) : NULL;
    for (size_t v = 0; slot && v < used->count; ++v)
        memcpy(array + v * size, get_attribute(vertices, slot, used->originals[v]), floats * sizeof(float));
    return array;
}

static void gather_attributes(struct aiMesh* part, const meshlod_vertices* vertices, const compact_vertices* used) {
    const size_t size = sizeof(struct aiVector3D);
    const meshlod_attribute_slot* tangent = find_slot(vertices, MESHLOD_ATTRIBUTE_TANGENT, 0);
    part->mNormals = gather(vertices, used, find_slot(vertices, MESHLOD_ATTRIBUTE_NORMAL, 0), 3, size);
    part->mTangents = gather(vertices, used, tangent, 3, size);
    part->mBitangents = gather(vertices, used, tangent, 0, size);
    for (uint32_t v = 0; tangent && v < used->count; ++v) {
        aiVector3CrossProduct(&part->mBitangents[v], &part->mNormals[v], &part->mTangents[v]);
        aiVector3Scale(&part->mBitangents[v], get_attribute(vertices, tangent, used->originals[v])[3]);
    }
    for (uint32_t set = 0; set < AI_MAX_NUMBER_OF_TEXTURECOORDS; ++set) {
        part->mTextureCoords[set] = gather(vertices, used, find_slot(vertices, MESHLOD_ATTRIBUTE_UV, set), 2, size);
        part->mNumUVComponents[set] = part->mTextureCoords[set] ? 2 : 0;
    }
    for (uint32_t set = 0; set < AI_MAX_NUMBER_OF_COLOR_SETS; ++set)
        part->mColors[set] =
            gather(vertices, used, find_slot(vertices, MESHLOD_ATTRIBUTE_COLOR, set), 4, sizeof(struct aiColor4D));
}

static struct aiMesh* make_part(const surface* mesh, size_t first, uint32_t count) {
    compact_vertices used = compact(mesh->indices + 3 * first, 3 * (size_t)count, mesh->vertices->count);
    struct aiMesh* part = must_allocate(1, sizeof(*part));
    part->mPrimitiveTypes = aiPrimitiveType_TRIANGLE;
    part->mMaterialIndex = mesh->materials[first];
    part->mNumVertices = used.count;
    part->mVertices = must_allocate(used.count, sizeof(struct aiVector3D));
    for (uint32_t v = 0; v < used.count; ++v)
        memcpy(&part->mVertices[v], get_position(mesh->vertices, used.originals[v]), sizeof(struct aiVector3D));
    gather_attributes(part, mesh->vertices, &used);
    part->mNumFaces = count;
    part->mFaces = must_allocate(count, sizeof(struct aiFace));
    for (size_t t = 0; t < count; ++t)
        part->mFaces[t] = (struct aiFace){3, used.indices + 3 * t};
    free(used.originals);
    return part;
}

static void free_part(struct aiMesh* part) {
    for (uint32_t set = 0; set < AI_MAX_NUMBER_OF_TEXTURECOORDS; ++set)
        free(part->mTextureCoords[set]);
    for (uint32_t set = 0; set < AI_MAX_NUMBER_OF_COLOR_SETS; ++set)
        free(part->mColors[set]);
    free(part->mVertices);
    free(part->mNormals);
    free(part->mTangents);
    free(part->mBitangents);
    free(part->mFaces[0].mIndices); // of all faces
    free(part->mFaces);
    free(part);
}

bool write_glb(const char* path, const surface* mesh, const struct aiScene* scene, meshlod_message* message) {
    struct aiNode root = {.mName = {5, "level"}, .mMeshes = must_allocate(scene->mNumMaterials, sizeof(unsigned))};
    aiIdentityMatrix4(&root.mTransformation);
    struct aiScene out = {.mFlags = AI_SCENE_FLAGS_NON_VERBOSE_FORMAT,
                          .mRootNode = &root,
                          .mMeshes = must_allocate(scene->mNumMaterials, sizeof(void*)),
                          .mNumMaterials = scene->mNumMaterials,
                          .mMaterials = scene->mMaterials,
                          .mNumTextures = scene->mNumTextures,
                          .mTextures = scene->mTextures};
    for (uint32_t first = 0, end = 0; first < mesh->triangle_count; first = end) {
        while (end < mesh->triangle_count && mesh->materials[end] == mesh->materials[first])
            ++end;
        root.mMeshes[root.mNumMeshes++] = out.mNumMeshes;
        out.mMeshes[out.mNumMeshes++] = make_part(mesh, first, end - first);
    }

    const struct aiExportDataBlob* blob = aiExportSceneToBlob(&out, "glb2", 0);
    bool ok =
        blob ? write_file(path, blob->data, blob->size, message) : set_message(message, "Assimp cannot export it");
    aiReleaseExportBlob(blob);
    for (unsigned i = 0; i < out.mNumMeshes; ++i)
        free_part(out.mMeshes[i]);
    free(out.mMeshes);
    free(root.mMeshes);
    return ok;
}
