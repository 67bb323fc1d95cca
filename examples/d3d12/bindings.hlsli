// What both of the sample's shader files share: the root signature, the frame and the instances.

// So that any file draws. An engine gives the limits that it builds with, which is faster.
#define MESHLOD_OUTPUT_VERTICES 256
#define MESHLOD_OUTPUT_TRIANGLES 256
#define MESHLOD_ACCESSORS

#include "../../shaders/meshlod_engine.hlsli"
#include "frame.h"
#include "shading.h"

// The enums of renderer.h follow this order. With -rootsig-define, DXC checks each shader against it. Several buffers
// and textures change while they are bound, so all are volatile.
#define ROOT_SIGNATURE "RootConstants(num32BitConstants = 8, b0), RootConstants(num32BitConstants = 4, b1), CBV(b2), " \
    "SRV(t0, flags = DATA_VOLATILE), SRV(t1, flags = DATA_VOLATILE), SRV(t2, flags = DATA_VOLATILE), " \
    "SRV(t3, flags = DATA_VOLATILE), SRV(t4, flags = DATA_VOLATILE), SRV(t5, flags = DATA_VOLATILE), " \
    "SRV(t6, flags = DATA_VOLATILE), SRV(t7, flags = DATA_VOLATILE), " \
    "UAV(u0), UAV(u1), UAV(u2), UAV(u3), UAV(u4), UAV(u5), " \
    "DescriptorTable(SRV(t8, numDescriptors = 2, flags = DESCRIPTORS_VOLATILE | DATA_VOLATILE), " \
                    "UAV(u6, flags = DESCRIPTORS_VOLATILE | DATA_VOLATILE))"

ConstantBuffer<frame_constants> frame : register(b2);
StructuredBuffer<meshlod_instance> instances : register(t0);

meshlod_view meshlod_load_view() { return frame.view; }
meshlod_instance meshlod_load_instance(uint index) { return instances[index]; }
bool meshlod_is_two_sided(meshlod_instance instance, uint material) { return false; }

// Only the check needs these: a bit for each meshlet that is drawn.
RWStructuredBuffer<uint> marks : register(u0);

void mark_meshlet(meshlod_drawn drawn) {
    InterlockedOr(marks[drawn.instance_index * frame.mark_words + drawn.meshlet_index / 32],
                  1u << (drawn.meshlet_index % 32));
}
