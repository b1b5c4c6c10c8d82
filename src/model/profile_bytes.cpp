#include "model/profile_bytes.h"

#include "support/error.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>

namespace heddle::model {

std::uint32_t checksumOf(std::string_view bytes) {
  std::uint32_t sum = 2'166'136'261;
  for (const char byte : bytes) sum = (sum ^ static_cast<unsigned char>(byte)) * 16'777'619;
  return sum;
}

ByteWriter::ByteWriter(const ByteFormat& format) : bytes_(format.heading) { number(format.version); }

void ByteWriter::number(std::uint64_t value) {
  for (; value >= 0x80; value >>= 7) bytes_ += static_cast<char>(value | 0x80);
  bytes_ += static_cast<char>(value);
}

void ByteWriter::fixed(std::uint64_t bits, int bytes) {
  for (int i = 0; i < bytes; ++i) bytes_ += static_cast<char>(bits >> (8 * i));
}

void ByteWriter::real(double value) { fixed(std::bit_cast<std::uint64_t>(value), sizeof value); }
void ByteWriter::shortReal(float value) { fixed(std::bit_cast<std::uint32_t>(value), sizeof value); }

void ByteWriter::text(std::string_view value) {
  number(value.size());
  bytes_ += value;
}

std::string ByteWriter::finish() {
  number(checksumOf(bytes_));
  return std::move(bytes_);
}

ByteReader::ByteReader(const ByteFormat& format, std::string_view bytes, std::string origin)
    : noun_(format.noun), bytes_(bytes), origin_(std::move(origin)) {
  if (!format.heading.starts_with(bytes.substr(0, format.heading.size())))
    throw InputError(fmt::format("'{}' is not a {}", origin_, noun_));
  need(format.heading.size(), 1);
  at_ = format.heading.size();
  if (const std::uint64_t version = number(); version != format.version)
    throw InputError(fmt::format("the {} '{}' is from {} heddle: it has version {}, and this one reads {}",
                                 noun_, origin_, version > format.version ? "a newer" : "an older", version,
                                 format.version));
}

void ByteReader::need(std::uint64_t items, std::size_t bytesEach) const {
  if (items > (bytes_.size() - at_) / bytesEach)
    throw InputError(fmt::format("the {} '{}' is truncated", noun_, origin_));
}

void ByteReader::require(bool holds) const {
  if (!holds) throw InputError(fmt::format("the {} '{}' is damaged", noun_, origin_));
}

std::uint64_t ByteReader::fixed(int bytes) {
  need(bytes, 1);
  std::uint64_t bits = 0;
  for (int i = 0; i < bytes; ++i) bits |= std::uint64_t{static_cast<unsigned char>(bytes_[at_++])} << (8 * i);
  return bits;
}

std::uint64_t ByteReader::number() {
  std::uint64_t value = 0;
  for (int shift = 0;; shift += 7) {
    require(shift < 64);
    const std::uint64_t byte = fixed(1);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
}

std::uint64_t ByteReader::below(std::uint64_t limit) {
  const std::uint64_t value = number();
  require(value < limit);
  return value;
}

std::size_t ByteReader::count(std::size_t bytesEach) {
  const std::uint64_t value = number();
  need(value, bytesEach);
  return value;
}

double ByteReader::real() {
  const auto value = std::bit_cast<double>(fixed(sizeof(double)));
  require(std::isfinite(value) && value >= 0);
  return value;
}

float ByteReader::shortReal() {
  const auto value = std::bit_cast<float>(static_cast<std::uint32_t>(fixed(sizeof(float))));
  require(std::isfinite(value) && value >= 0);
  return value;
}

std::string ByteReader::text() {
  const std::size_t size = count();
  at_ += size;
  return std::string(bytes_.substr(at_ - size, size));
}

void ByteReader::finish() {
  const std::uint32_t expected = checksumOf(bytes_.substr(0, at_));
  require(number() == expected && at_ == bytes_.size());
}

} // namespace heddle::model
