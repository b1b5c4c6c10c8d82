// What the profile file and the probes' raw output have in common: a heading, a version, numbers in LEB128,
// and a checksum.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace heddle::model {

struct ByteFormat {
  std::string_view heading;
  std::uint64_t version = 0;
  std::string_view noun; ///< For errors.
};

/// FNV-1a.
std::uint32_t checksumOf(std::string_view bytes);

class ByteWriter {
public:
  explicit ByteWriter(const ByteFormat& format);

  void number(std::uint64_t value);
  void real(double value);
  void shortReal(float value);
  void text(std::string_view value);
  std::string finish();

private:
  void fixed(std::uint64_t bits, int bytes);

  std::string bytes_;
};

/// Every member throws InputError, naming `origin`, for bytes that are not as written.
class ByteReader {
public:
  ByteReader(const ByteFormat& format, std::string_view bytes, std::string origin);

  std::uint64_t number();
  std::uint64_t below(std::uint64_t limit);
  /// How many items follow, each of `bytesEach` bytes or more.
  std::size_t count(std::size_t bytesEach = 1);
  /// Finite and not negative, like the next.
  double real();
  float shortReal();
  std::string text();
  void require(bool holds) const;
  void finish();

private:
  void need(std::uint64_t items, std::size_t bytesEach) const;
  std::uint64_t fixed(int bytes);

  std::string_view noun_;
  std::string_view bytes_;
  std::string origin_;
  std::size_t at_ = 0;
};

} // namespace heddle::model
