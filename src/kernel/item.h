// `Item` and its pointers, for a kernel that the build compiles once for each ITEM_BITS.
#ifndef LOCKSTEP_KERNEL_ITEM_H
#define LOCKSTEP_KERNEL_ITEM_H

#if ITEM_BITS == 64
#define Item u64
#define ItemPtr U64Ptr
#define ConstItemPtr ConstU64Ptr
#define wave_shuffle_item wave_shuffle_wide
#else
#define Item u32
#define ItemPtr U32Ptr
#define ConstItemPtr ConstU32Ptr
#define wave_shuffle_item wave_shuffle
#endif

#endif
