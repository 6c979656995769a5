#include "algorithms/columns/cpu/take.h"

#include <algorithm>
#include <cstring>

#include "algorithms/columns/cpu/codes.h"

namespace lockstep::columns {
namespace {

Column take_strings(Workspace& cpu, const Column& column, std::size_t count, const u32* listed,
                    const Array& validity) {
  const Array offsets = cpu.allocate((count + 1) * sizeof(u64));
  u64* const starts = offsets.host<u64>();
  for_each_block(count, listed, [&](Rows rows) {
    StringBlock block;
    block.read(column, rows);
    for (std::size_t i = 0; i < rows.count; ++i) starts[rows.first + i] = block.strings[i].size();
    if (validity) std::copy_n(block.valid.begin(), rows.count, validity.host<u8>() + rows.first);
  });
  cpu.prefix_sums(offsets, count + 1, sizeof(u64), false);

  const Array text = cpu.allocate(starts[count]);
  for_each_block(count, listed, [&](Rows rows) {
    StringBlock block;
    block.read(column, rows);
    const u64* const start = starts + rows.first;
    for (std::size_t i = 0; i < rows.count; ++i) __builtin_prefetch(block.strings[i].data());
    for (std::size_t i = 0; i < rows.count; ++i) {
      block.strings[i].copy(text.host<char>() + start[i], start[i + 1] - start[i]);
    }
  });
  return cpu.column(ColumnType::String, count, offsets, validity, text);
}

}  // namespace

Column cpu_take(Workspace& cpu, const Column& column, const RowList& rows, const Array& validity) {
  const u32* const listed = rows.rows ? rows.rows.host<u32>() : nullptr;
  if (column.type() == ColumnType::String) {
    return take_strings(cpu, column, rows.count, listed, validity);
  }
  const std::size_t bytes = value_bytes(column.type());
  const Array values = cpu.allocate(rows.count * bytes);
  for_each_block(rows.count, listed, [&](Rows taken) {
    WordBlock block;
    block.read(column, taken);
    narrow_words(block.words(), taken.count, bytes, values.host<std::byte>() + taken.first * bytes);
    const u8* const valid = block.valid();
    if (validity) {
      u8* const flags = validity.host<u8>() + taken.first;
      valid != nullptr ? std::memcpy(flags, valid, taken.count)
                       : std::memset(flags, 1, taken.count);
    }
    if (valid == nullptr || column.type() != ColumnType::Time) return;
    for (std::size_t i = 0; i < taken.count; ++i) {
      if (valid[i] == 0) values.host<u64>()[taken.first + i] = kernels::kTopBit;
    }
  });
  return cpu.column(column.type(), rows.count, values, validity);
}

}  // namespace lockstep::columns
