// The few Win32 functions that the threads need, declared as the SDK declares them. windows.h may then come before or
// after, and its macros, such as near, far, min and max, do not reach a file that never asked for them.
#pragma once

#if defined(_WIN32) && !defined(MESHLOD_NO_THREADS)

#ifdef __cplusplus
extern "C" {
#endif

// Each is one pointer, which is NULL at first.
struct _RTL_SRWLOCK;
struct _RTL_CONDITION_VARIABLE;

#ifndef _SYNCHAPI_H_ // MinGW's own has no dllimport on these two, and clang objects to adding it
__declspec(dllimport) void __stdcall AcquireSRWLockExclusive(struct _RTL_SRWLOCK*);
__declspec(dllimport) void __stdcall ReleaseSRWLockExclusive(struct _RTL_SRWLOCK*);
#endif
__declspec(dllimport) int __stdcall SleepConditionVariableSRW(struct _RTL_CONDITION_VARIABLE*, struct _RTL_SRWLOCK*,
                                                              unsigned long, unsigned long);
__declspec(dllimport) void __stdcall WakeAllConditionVariable(struct _RTL_CONDITION_VARIABLE*);
__declspec(dllimport) unsigned long __stdcall WaitForSingleObject(void*, unsigned long);
__declspec(dllimport) int __stdcall CloseHandle(void*);
__declspec(dllimport) int __stdcall SwitchToThread(void);
__declspec(dllimport) unsigned long __stdcall GetCurrentThreadId(void);
__declspec(dllimport) unsigned long __stdcall GetTickCount(void);
__declspec(dllimport) unsigned long __stdcall GetActiveProcessorCount(unsigned short);

#ifdef __cplusplus
}
#endif

#define ML_WAIT_FOREVER 0xffffffffu
#define ML_ALL_PROCESSOR_GROUPS 0xffffu

#endif
