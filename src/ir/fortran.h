// C that stands for a Fortran file. Its comments say where each statement came from:
//
//     /* Fortran: flow.f */
//     ...
//     /*<57>       DO 20 J = 1, N */
//         for (j = 1; j <= n; ++j) {
//
// The File of such a text has the Fortran file's path, and its Locations have Fortran lines and columns.
// Offsets and Spellings are in the C text.
#pragma once

#include "ir/program.h"

namespace heddle::ir {

/// A line of Fortran.
struct Quotation {
  std::uint32_t line = 1;
  std::string_view text;

  /// Where its statement starts, after any label.
  std::uint32_t column() const;
};

/// These make the two kinds of comment, each with its line feed.
std::string fortranHeading(std::string_view path);
std::string commentFor(const Quotation& quotation);

/// The Fortran file that a C text stands for, if any.
std::optional<std::string> fortranPathIn(std::string_view text);
bool isFortran(const File* file);

/// The line from which the C at `offset` came; nothing in a file that is not Fortran.
std::optional<Quotation> quotationAt(const File& file, std::uint32_t offset);
/// The line on which a statement ends, in either language.
std::uint32_t lastLineOf(const Stmt& stmt);

/// Whether the program starts there: `main`, or a Fortran main program.
bool isMain(const Function& function);
/// Whether Fortran code that calls this name, without defining it, means a function of f2c's library.
bool isInFortranLibrary(std::string_view name);

} // namespace heddle::ir
