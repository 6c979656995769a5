#include "lockstep/column.h"

#include <algorithm>
#include <cstring>

#include "algorithms/columns/data.h"
#include "runtime/errors.h"

namespace lockstep {
namespace columns {
namespace {

class BorrowedMemory final : public runtime::Memory {
 public:
  BorrowedMemory(const void* host, std::size_t bytes, std::shared_ptr<const void> owner)
      : Memory(bytes), owner_(std::move(owner)) {
    locate(reinterpret_cast<u64>(host), const_cast<void*>(host));
  }

 private:
  std::shared_ptr<const void> owner_;
};

struct TypeFacts {
  const char* name;
  u32 word_type;
};

const TypeFacts& facts_of(ColumnType type) {
  using kernels::kFloatType, kernels::kSignedType;
  static constexpr TypeFacts kFacts[] = {{"bool", 1},
                                         {"int8", 1 | kSignedType},
                                         {"int16", 2 | kSignedType},
                                         {"int32", 4 | kSignedType},
                                         {"int64", 8 | kSignedType},
                                         {"uint8", 1},
                                         {"uint16", 2},
                                         {"uint32", 4},
                                         {"uint64", 8},
                                         {"float16", 2 | kFloatType},
                                         {"bfloat16", 2 | kFloatType | kernels::kBrainFloatType},
                                         {"float32", 4 | kFloatType},
                                         {"float64", 8 | kFloatType},
                                         {"time", 8 | kSignedType | kernels::kLowestIsNullType},
                                         {"string", 8}};
  return kFacts[static_cast<std::size_t>(type)];
}

ColumnChunk chunk_of_flat(const ColumnData& data) {
  ColumnChunk chunk{.size = data.size, .values = data.values.host<void>()};
  if (data.validity) chunk.valid_bytes = data.validity.host<u8>();
  if (data.type == ColumnType::String) {
    chunk.layout = ColumnChunk::Layout::Offsets64;
    chunk.text = {data.text.host<char>()};
  }
  return chunk;
}

Array borrow_validity(std::span<const u8> valid, std::size_t size) {
  if (valid.empty()) return {};
  if (valid.size() != size) {
    throw_error(ErrorKind::InvalidArgument, "a column has {} values but {} flags of validity", size,
                valid.size());
  }
  return Array::borrowing(valid.data(), size, nullptr);
}

void copy_to_host(const ColumnData& data, const Array& from, void* to, std::size_t bytes) {
  if (bytes == 0) return;
  if (!data.gpu) {
    std::memcpy(to, from.host<void>(), bytes);
    return;
  }
  runtime::Recorder recorder(data.gpu);
  recorder.stage("download");
  recorder.download(from.region, {static_cast<std::byte*>(to), bytes});
  recorder.run();
}

void check_element_bytes(const ColumnData& data, std::size_t element_bytes) {
  if (data.type == ColumnType::String || value_bytes(data.type) != element_bytes) {
    throw_error(ErrorKind::InvalidArgument, "a column of {} has no values of {} bytes",
                type_name(data.type), element_bytes);
  }
}

}  // namespace

u32 word_type(ColumnType type) { return facts_of(type).word_type; }
const char* type_name(ColumnType type) { return facts_of(type).name; }

Array Array::borrowing(const void* host, std::size_t bytes, std::shared_ptr<const void> owner) {
  auto memory = std::make_shared<BorrowedMemory>(host, bytes, std::move(owner));
  return {runtime::Region::whole(*memory), memory};
}

Column ColumnData::share(ColumnData data) {
  if (data.values) {
    data.chunks.clear();
    if (!data.gpu) data.chunks.push_back(chunk_of_flat(data));
  }
  data.has_validity = static_cast<bool>(data.validity);
  data.chunk_ends.clear();
  std::size_t end = 0;
  for (const ColumnChunk& chunk : data.chunks) {
    data.chunk_ends.push_back(end += chunk.size);
    data.has_validity |= chunk.valid_bits != nullptr || chunk.valid_bytes != nullptr ||
                         (chunk.dictionary && chunk.dictionary->has_validity());
  }
  if (!data.values) data.size = end;
  runtime::check_count_limit(data.size);
  return Column(std::make_shared<const ColumnData>(std::move(data)));
}

kernels::FlatColumn flat_arguments(const Column& flat) {
  const ColumnData& data = data_of(flat);
  return {.values = data.values,
          .validity = data.validity ? data.validity : data.values,
          .type = word_type(data.type),
          .has_validity = static_cast<bool>(data.validity)};
}

Column slice(const Column& numbers, std::size_t first, std::size_t size) {
  ColumnData data = data_of(numbers);
  const std::size_t bytes = value_bytes(data.type);
  data.size = size;
  // Kernels need a readable address even for no rows.
  if (size == 0) first = 0;
  data.values = data.values.slice(first * bytes, size * bytes);
  if (data.validity) data.validity = data.validity.slice(first, size);
  return ColumnData::share(std::move(data));
}

}  // namespace columns

using columns::Array;
using columns::ColumnData;

Column::Column(ColumnType type, const void* values, std::size_t size,
               std::span<const std::uint8_t> valid)
    : Column(ColumnData::share(
          {.type = type,
           .size = size,
           .values = Array::borrowing(values, size * columns::value_bytes(type), nullptr),
           .validity = columns::borrow_validity(valid, size)})) {}

Column::Column(ColumnType type, const detail::RawBuffer& values) {
  const runtime::BufferStorage& storage = runtime::Access::storage(values);
  const runtime::Region region{storage.memory.get(), 0, values.size() * storage.element_bytes};
  const bool on_cpu = storage.context->is_cpu();
  *this = ColumnData::share(
      {.type = type,
       .size = values.size(),
       .values = {region.size != 0 || on_cpu ? region : storage.context->placeholder(),
                  values.storage_, values.storage_},
       .gpu = on_cpu ? nullptr : storage.context,
       .home = storage.context});
}

Column Column::of_strings(std::span<const std::string_view> strings,
                          std::span<const std::uint8_t> valid) {
  struct Owned {
    std::vector<u64> offsets = {0};
    std::string text;
    std::vector<u8> valid;
  };
  const bool has_validity = static_cast<bool>(columns::borrow_validity(valid, strings.size()));
  const auto owned = std::make_shared<Owned>();
  owned->valid.assign(valid.begin(), valid.end());
  for (const std::string_view string : strings) {
    owned->offsets.push_back(owned->text.append(string).size());
  }
  return ColumnData::share(
      {.type = ColumnType::String,
       .size = strings.size(),
       .values = Array::borrowing(owned->offsets.data(), (strings.size() + 1) * sizeof(u64), owned),
       .validity =
           has_validity ? Array::borrowing(owned->valid.data(), valid.size(), owned) : Array{},
       .text = Array::borrowing(owned->text.data(), owned->text.size(), owned)});
}

Column Column::as(ColumnType type) const {
  ColumnData data = *data_;
  const std::size_t bytes = data.size * columns::value_bytes(data.type);
  const std::size_t new_width = columns::value_bytes(type);
  const bool keeps_rows = new_width == columns::value_bytes(data.type);
  if (data.type == ColumnType::String || type == ColumnType::String || !data.values ||
      (!keeps_rows && (data.validity || (bytes | data.values.region.address()) % new_width != 0))) {
    throw_error(ErrorKind::InvalidArgument, "this column of {} cannot be read as {}",
                columns::type_name(data.type), columns::type_name(type));
  }
  data.type = type;
  data.size = bytes / new_width;
  return ColumnData::share(std::move(data));
}

ColumnType Column::type() const { return data_->type; }
std::size_t Column::size() const { return data_->size; }
bool Column::is_on_device() const { return data_->home != nullptr; }
bool Column::has_validity() const { return data_->has_validity; }

void Column::read_values(void* to, std::size_t element_bytes) const {
  columns::check_element_bytes(*data_, element_bytes);
  columns::copy_to_host(*data_, data_->values, to, size() * element_bytes);
}

std::vector<std::string> Column::read_strings() const {
  if (type() != ColumnType::String) {
    throw_error(ErrorKind::InvalidArgument, "a column of {} has no strings",
                columns::type_name(type()));
  }
  std::vector<u64> offsets(size() + 1);
  columns::copy_to_host(*data_, data_->values, offsets.data(), offsets.size() * sizeof(u64));
  std::string text(offsets.back(), '\0');
  columns::copy_to_host(*data_, data_->text, text.data(), text.size());
  std::vector<std::string> strings;
  strings.reserve(size());
  for (std::size_t i = 0; i < size(); ++i) {
    strings.emplace_back(text, offsets[i], offsets[i + 1] - offsets[i]);
  }
  return strings;
}

std::vector<std::uint8_t> Column::read_valid() const {
  std::vector<u8> valid(size(), 1);
  if (data_->validity) columns::copy_to_host(*data_, data_->validity, valid.data(), size());
  if (type() == ColumnType::Time) {
    const std::vector<u64> ticks = read<u64>();
    for (std::size_t i = 0; i < size(); ++i) {
      if (ticks[i] == kernels::kTopBit) valid[i] = 0;
    }
  }
  return valid;
}

void Column::share_values(detail::RawBuffer& to, std::size_t element_bytes) const {
  const std::shared_ptr<runtime::BufferStorage>& storage = data_->values.storage;
  if (element_bytes != 1) columns::check_element_bytes(*data_, element_bytes);
  if (!is_on_device() || !storage || type() == ColumnType::String) {
    throw_error(ErrorKind::InvalidArgument, "only numbers on a device are in a buffer; use read");
  }
  to.storage_ = std::make_shared<runtime::BufferStorage>(
      runtime::BufferStorage{storage->context, storage->memory, element_bytes});
  to.size_ = size() * columns::value_bytes(type()) / element_bytes;
}

Column detail::column_of_chunks(ColumnType type, std::vector<ColumnChunk> chunks,
                                std::shared_ptr<const void> owner) {
  std::erase_if(chunks, [](const ColumnChunk& chunk) { return chunk.size == 0; });
  if (chunks.size() == 1 && chunks[0].layout == ColumnChunk::Layout::Values) {
    const ColumnChunk& chunk = chunks[0];
    const std::size_t bytes = columns::value_bytes(type);
    const bool is_aligned = reinterpret_cast<u64>(chunk.values) % bytes == 0;
    if (is_aligned && !chunk.dictionary && chunk.valid_bits == nullptr) {
      const auto* const values = static_cast<const std::byte*>(chunk.values) + chunk.offset * bytes;
      return ColumnData::share({.type = type,
                                .size = chunk.size,
                                .values = Array::borrowing(values, chunk.size * bytes, owner),
                                .validity = chunk.valid_bytes == nullptr
                                                ? Array{}
                                                : Array::borrowing(chunk.valid_bytes + chunk.offset,
                                                                   chunk.size, owner)});
    }
  }
  return ColumnData::share(
      {.type = type, .chunks = std::move(chunks), .chunk_owner = std::move(owner)});
}

const detail::ColumnChunk& detail::only_chunk(const Column& on_host) {
  return columns::data_of(on_host).chunks.at(0);
}

bool detail::is_flat_on_host(const Column& column) {
  const ColumnData& data = columns::data_of(column);
  return data.values && !data.gpu;
}

}  // namespace lockstep
