// Planes of doubles, and the filtering that the quality references share.
#pragma once

#include <cmath>
#include <cstdint>
#include <vector>

#include "lockstep/quality.h"

namespace lockstep::reference {

struct Plane {
  Plane(int columns, int rows)
      : width(columns), height(rows), samples(std::size_t(columns) * rows) {}

  double& at(int x, int y) { return samples[std::size_t(y) * width + x]; }
  double at(int x, int y) const { return samples[std::size_t(y) * width + x]; }

  int width;
  int height;
  std::vector<double> samples;
};

template <class Value>
Plane make_plane(int width, int height, Value value) {
  Plane plane(width, height);
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) plane.at(x, y) = value(x, y);
  }
  return plane;
}

inline Plane product(const Plane& a, const Plane& b) {
  return make_plane(a.width, a.height, [&](int x, int y) { return a.at(x, y) * b.at(x, y); });
}

// One or three planes, on the 8-bit scale.
struct Picture {
  Picture(const FrameFormat& format, const std::vector<std::uint8_t>& bytes)
      : depth(int(format.bit_depth)),
        chroma_step_x(format.chroma == Chroma::Yuv411   ? 4
                      : format.chroma == Chroma::Yuv444 ? 1
                                                        : 2),
        chroma_step_y(format.chroma == Chroma::Yuv420 ? 2 : 1) {
    std::size_t next = 0;
    const auto read = [&](int, int) {
      int sample = bytes.at(next++);
      if (depth > 8) sample += 256 * bytes.at(next++);
      return std::ldexp(std::min(sample, (1 << depth) - 1), 8 - depth);
    };
    const int width = int(format.width);
    const int height = int(format.height);
    planes.push_back(make_plane(width, height, read));
    for (int i = 0; i < 2 && format.chroma != Chroma::Mono; ++i) {
      planes.push_back(make_plane((width + chroma_step_x - 1) / chroma_step_x,
                                  (height + chroma_step_y - 1) / chroma_step_y, read));
    }
  }

  int depth;
  int chroma_step_x;
  int chroma_step_y;
  std::vector<Plane> planes;
};

// Whether the mirror at each end shows the edge sample again.
struct Mirror {
  bool repeats_first;
  bool repeats_last;

  int operator()(int i, int size) const {
    if (i < 0) return repeats_first ? -i - 1 : -i;
    if (i >= size) return repeats_last ? 2 * size - 1 - i : 2 * size - 2 - i;
    return i;
  }
};

// To a multiple of 2^-bits, halves going up. Zero bits leave the value alone.
inline double rounded(double value, int bits) {
  return bits == 0 ? value : std::ldexp(std::floor(std::ldexp(value, bits) + 0.5), -bits);
}

// Output i is the sum of taps[k] * input[i * step + first + k].
struct Filter {
  std::vector<double> taps;
  int first;
  int step = 1;
  Mirror mirror = {false, false};

  // It also transposes, so that a second call filters the rows and turns the plane back.
  Plane down_columns(const Plane& plane, int outputs, int bits = 0) const {
    return make_plane(outputs, plane.width, [&](int i, int x) {
      double sum = 0;
      for (int k = 0; k < int(taps.size()); ++k) {
        sum += taps[k] * plane.at(x, mirror(i * step + first + k, plane.height));
      }
      return rounded(sum, bits);
    });
  }

  Plane operator()(const Plane& plane, int width, int height, int column_bits = 0,
                   int row_bits = 0) const {
    return down_columns(down_columns(plane, height, column_bits), width, row_bits);
  }
};

// From the taps up to the centre.
inline Filter symmetric_filter(const std::vector<double>& half, double divisor = 1) {
  Filter filter{half, 1 - int(half.size())};
  filter.taps.insert(filter.taps.end(), half.rbegin() + 1, half.rend());
  for (double& tap : filter.taps) tap /= divisor;
  return filter;
}

}  // namespace lockstep::reference
