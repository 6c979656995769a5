// Atomics and hashing for the per-item views. Like them, it is C++17 and needs no library to link.
#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#ifdef __CUDACC__
#define LOCKSTEP_VIEW_FUNCTION __host__ __device__
#else
#define LOCKSTEP_VIEW_FUNCTION
#endif

// OpenMP has had compare-and-swap since 5.1, but compilers gained it before they claimed 5.1.
#if defined(_OPENMP) && (defined(__clang__) ? _OPENMP >= 202011 : __GNUC__ >= 12)
#define LOCKSTEP_HAS_OPENMP_ATOMICS 1
#else
#define LOCKSTEP_HAS_OPENMP_ATOMICS 0
#endif

namespace lockstep {

enum class Insertion {
  Added,
  Present,  ///< The key was there already.
  Full,     ///< There was no room, and nothing changed.
};

/// Sequentially consistent operations on 32- and 64-bit words: the compiler's on the host, and
/// CUDA's within one device. The last two return what the word held.
struct NativeAtomics {
#ifdef __CUDA_ARCH__
  template <class Word>
  __device__ static Word load(const Word* word) {
    __threadfence();
    return fenced(*static_cast<const volatile Word*>(word));
  }

  template <class Word>
  __device__ static Word compare_swap(Word* word, Word expected, Word desired) {
    __threadfence();
    return fenced<Word>(atomicCAS(for_cuda(word), expected, desired));
  }

  template <class Word>
  __device__ static Word add(Word* word, Word amount) {
    __threadfence();
    return fenced<Word>(atomicAdd(for_cuda(word), amount));
  }

 private:
  template <class Word>
  __device__ static Word fenced(Word value) {
    __threadfence();
    return value;
  }

  template <class Word>
  __device__ static auto* for_cuda(Word* word) {
    using Same = std::conditional_t<sizeof(Word) == 4, unsigned, unsigned long long>;
    return reinterpret_cast<Same*>(word);
  }
#else
  template <class Word>
  static Word load(const Word* word) {
    return __atomic_load_n(word, __ATOMIC_SEQ_CST);
  }

  template <class Word>
  static Word compare_swap(Word* word, Word expected, Word desired) {
    __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_SEQ_CST,
                                __ATOMIC_SEQ_CST);
    return expected;
  }

  template <class Word>
  static Word add(Word* word, Word amount) {
    return __atomic_fetch_add(word, amount, __ATOMIC_SEQ_CST);
  }
#endif
};

#if LOCKSTEP_HAS_OPENMP_ATOMICS
/// The same operations as OpenMP directives, for `parallel` and `target` regions.
struct OpenMpAtomics {
  template <class Word>
  static Word load(const Word* word) {
    Word held;
#pragma omp atomic read seq_cst
    held = *word;
    return held;
  }

  template <class Word>
  static Word compare_swap(Word* word, Word expected, Word desired) {
    Word held;
#pragma omp atomic compare capture seq_cst
    {
      held = *word;
      if (*word == expected) {
        *word = desired;
      }
    }
    return held;
  }

  template <class Word>
  static Word add(Word* word, Word amount) {
    Word held;
#pragma omp atomic capture seq_cst
    {
      held = *word;
      *word += amount;
    }
    return held;
  }
};
#else
using OpenMpAtomics = NativeAtomics;
#endif

namespace detail {

template <class T>
inline constexpr bool kIsViewElement = std::is_integral_v<T> && (sizeof(T) == 4 || sizeof(T) == 8);

// Hashes a key to an index below `count`, which is at most 2^32. The multipliers are those of
// SplitMix64 (Steele, Lea and Flood; Stafford's variant 13).
LOCKSTEP_VIEW_FUNCTION inline std::size_t view_home(std::uint64_t key, std::uint64_t seed,
                                                    std::size_t count) {
  key ^= seed;
  key = (key ^ (key >> 30)) * 0xBF58476D1CE4E5B9;
  key = (key ^ (key >> 27)) * 0x94D049BB133111EB;
  return static_cast<std::size_t>((key >> 32) * count >> 32);
}

}  // namespace detail
}  // namespace lockstep
