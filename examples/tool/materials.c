#include "materials.h"

#include <stdio.h>
#include <string.h>

#include "../common/json.h"

static bool has_materials(const model* loaded) {
    for (uint32_t id = 0; id < loaded->material_count; ++id)
        if (loaded->materials[id].used && loaded->materials[id].file_index != NO_INDEX)
            return true;
    return false;
}

void print_materials(const model* loaded) {
    if (!has_materials(loaded))
        return;
    printf("\nmaterial  in file  sides  name\n");
    for (uint32_t id = 0; id < loaded->material_count; ++id) {
        const model_material* material = loaded->materials + id;
        if (material->used && material->file_index == NO_INDEX)
            printf("%8u %8s %6d\n", id, "none", 1);
        else if (material->used)
            printf("%8u %8u %6d  %s\n", id, material->file_index, material->two_sided ? 2 : 1, material->name);
    }
}

void print_json_materials(const model* loaded) {
    if (!has_materials(loaded))
        return;
    json_t* table = json_array();
    for (uint32_t id = 0; id < loaded->material_count; ++id) {
        const model_material* material = loaded->materials + id;
        if (!material->used)
            continue;
        json_t* index = material->file_index == NO_INDEX ? json_null() : json_integer(material->file_index);
        json_array_append_new(table, json_pack("{sisososb}", "id", (int)id, "index", index, "name",
                                               make_text(material->name, strlen(material->name)), "two_sided",
                                               material->two_sided));
    }
    printf(", \"material_table\": ");
    print_json_value(table);
}
