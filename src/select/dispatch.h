// Direct3D 12's limits on a dispatch, in thread groups.
#pragma once

#define ML_MAX_DISPATCH_SIDE 65535u
#define ML_MAX_DISPATCH_GROUPS 4194303u // of a mesh or an amplification shader
