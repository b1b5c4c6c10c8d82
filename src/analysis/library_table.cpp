#include "analysis/library_table.h"

#include "ir/fortran.h"

#include <algorithm>
#include <array>
#include <ranges>
#include <unordered_map>

namespace heddle::analysis {
namespace {

using enum Hidden;

/// Keeps the names in f2c's library from matching those of a C program.
constexpr const char* fortranPrefix = "f2c ";

/// Writes one description as a phrase. Arguments count from 0.
class Does {
public:
  explicit Does(double cost = 20) { function_.cost = cost; }

  Does& reads(int argument) { return use({.argument = argument, .reads = true}); }
  Does& writes(int argument) { return use({.argument = argument, .writes = true}); }
  Does& updates(int argument) { return use({.argument = argument, .reads = true, .writes = true}); }
  Does& sets(int argument) { return writes(argument).one().surely(); }

  // These refine the last use.
  Does& bytes(int size, std::optional<int> count = {}) {
    function_.uses.back().sizeArgument = size;
    return with(function_.uses.back().countArgument, count);
  }
  Does& one() { return with(function_.uses.back().oneElement, true); }
  Does& surely() { return with(function_.uses.back().writesAll, true); }

  Does& reads(Hidden hidden) { return add(function_.readsHidden, hidden); }
  Does& writes(Hidden hidden) { return add(function_.writesHidden, hidden); }
  Does& updates(Hidden hidden) { return reads(hidden).writes(hidden); }
  Does& mayFail() { return writes(Errno); }
  Does& readsUnknown() { return with(function_.readsUnknown, true); }
  Does& writesUnknown() { return with(function_.writesUnknown, true); }

  Does& prints(int format) {
    reads(format).reads(Environment).with(function_.readsRest, true);
    return with(function_.formatArgument, format);
  }
  Does& scans(int format) { return reads(format).reads(Environment).with(function_.writesRest, true); }

  Does& allocates() { return with(function_.allocates, true); }
  Does& allocatesInto(int argument) { return writes(argument).one().with(function_.allocatesInto, argument); }
  Does& returns(int argument) { return with(function_.returnsArgument, argument); }
  Does& storesEnd(int argument) { return writes(argument).one().with(function_.storesEndInto, argument); }
  Does& copies() { return with(function_.copiesPointers, true); }
  Does& keepsArguments() { return with(function_.escapesFrom, 0); }
  Does& ignoresContents() { return with(function_.ignoresContents, true); }
  Does& exits() { return updates(Output).with(function_.exits, true); }

  const LibraryFunction& function() const { return function_; }

private:
  template <class Member, class Value> Does& with(Member& member, Value value) {
    member = value;
    return *this;
  }
  template <class T> Does& add(std::vector<T>& list, T value) {
    list.push_back(value);
    return *this;
  }
  Does& use(ArgumentUse use) { return add(function_.uses, use); }

  LibraryFunction function_;
};

Does maths(double cost) { return Does(cost).reads(Environment); }
Does output() { return Does(100).updates(Output).mayFail(); }
Does input() { return Does(100).updates(Input).mayFail(); }
Does stream() { return output().updates(Input); }
Does allocator() { return Does(60).mayFail().ignoresContents(); }
Does comparison() { return Does().ignoresContents(); }
Does copy() { return Does(10).writes(0).bytes(2).surely().reads(1).bytes(2).returns(0).copies(); }

LibraryFunction withAnyFormat(LibraryFunction function) {
  if (!function.formatArgument) return function;
  function.writesRest = true;
  function.escapesFrom = *function.formatArgument + 1;
  function.readsHidden.push_back(Errno);
  return function;
}

class Table {
public:
  Table() {
    addMaths();
    addBuiltins();
    addMemory();
    addStrings();
    addStreams();
    addState();
    addFortranMaths();
    addFortranStatements();
  }

  const LibraryEntry* find(std::string_view name) const {
    const auto found = entries_.find(std::string(name));
    return found == entries_.end() ? nullptr : &found->second;
  }

private:
  using Suffixes = std::initializer_list<std::string_view>;

  /// `names` are separated by spaces. Each is added as it is, and with each suffix.
  void add(std::string_view names, const Does& does, Suffixes suffixes = {}, const std::string& prefix = {}) {
    const LibraryEntry entry{does.function(), withAnyFormat(does.function())};
    for (const auto word : std::views::split(names, ' ')) {
      const std::string name = prefix + std::string(word.begin(), word.end());
      entries_.emplace(name, entry);
      for (const std::string_view suffix : suffixes) entries_.emplace(name + std::string(suffix), entry);
    }
  }
  /// Without their prefix, these names are free for the user's own functions.
  void addBuiltin(std::string_view names, const Does& does, Suffixes suffixes = {}) {
    add(names, does, suffixes, "__builtin_");
  }
  void addReal(std::string_view names, const Does& does) { add(names, does, {"f", "l"}); }
  void addStdio(std::string_view names, const Does& does) { add(names, does, {"_unlocked"}); }

  void addMaths() {
    addReal("fabs copysign fmin fmax creal cimag conj cproj", maths(1));
    addReal("floor ceil trunc round roundeven rint nearbyint", maths(3));
    addReal("isnan isinf finite signbit __isnan __isinf __finite __signbit __fpclassify", maths(1));
    add("isfinite isnormal isinf_sign issignaling fpclassify isgreater isgreaterequal isless islessequal "
        "islessgreater isunordered flt_rounds",
        maths(1));
    addReal("lrint llrint lround llround fma fdim", maths(4).mayFail());
    addReal("sqrt", maths(8).mayFail());
    addReal("ldexp scalbn scalbln ilogb logb nextafter nexttoward", maths(15).mayFail());
    addReal("fmod remainder drem hypot cabs cbrt", maths(30).mayFail());
    addReal("exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan erf erfc",
            maths(40).mayFail());
    addReal("pow atan2 sinh cosh tanh asinh acosh atanh carg", maths(60).mayFail());
    addReal(
        "tgamma j0 j1 jn y0 y1 yn csqrt cexp clog cpow csin ccos ctan casin cacos catan csinh ccosh ctanh "
        "casinh cacosh catanh",
        maths(120).mayFail());
    // They set `signgam`, which the program can name.
    addReal("lgamma gamma", maths(120).mayFail().writes(Other).writesUnknown());
    add("lgamma_r lgammaf_r lgammal_r", maths(120).mayFail().sets(1));
    addReal("frexp modf", maths(10).sets(1));
    addReal("sincos", maths(60).mayFail().sets(1).sets(2));
    addReal("remquo", maths(40).mayFail().writes(2).one());
    addReal("nan", Does(1).reads(0).ignoresContents());
  }

  void addBuiltins() {
    addBuiltin(
        "expect expect_with_probability unpredictable assume unreachable constant_p classify_type prefetch "
        "object_size dynamic_object_size complex",
        Does(0));
    addBuiltin("assume_aligned", Does(0).returns(0));
    addBuiltin("trap", Does().exits());
    addBuiltin("inf huge_val", Does(0), {"f", "l"});
    addBuiltin("powi", maths(20), {"f", "l"});
    addBuiltin("clz ctz clrsb popcount parity", Does(1), {"l", "ll", "s", "g"});
    addBuiltin("bswap bitreverse rotateleft rotateright", Does(1), {"8", "16", "32", "64"});
    add("__bswap_16 __bswap_32 __bswap_64 __uint16_identity __uint32_identity __uint64_identity", Does(1));
    add("htonl htons ntohl ntohs ffs ffsl ffsll abs labs llabs imaxabs", Does(1));
    add("div ldiv lldiv imaxdiv", Does(20));
    for (const std::string operation : {"add", "sub", "mul"}) {
      addBuiltin(operation + "_overflow", Does(2).sets(2));
      addBuiltin(operation + "_overflow_p", Does(2));
      for (const char* sign : {"s", "u"})
        for (const char* tail : {"_overflow", "l_overflow", "ll_overflow"})
          addBuiltin(sign + operation + tail, Does(2).sets(2));
    }
  }

  void addMemory() {
    add("malloc calloc aligned_alloc memalign valloc _mm_malloc", allocator().allocates());
    add("alloca alloca_with_align", Does(2).allocates().ignoresContents());
    add("posix_memalign", allocator().allocatesInto(0));
    add("realloc reallocarray", allocator().updates(0).allocates().returns(0).copies());
    add("free _mm_free", Does(40).writes(0).ignoresContents());
    add("memcpy memmove mempcpy __memcpy_chk __memmove_chk __mempcpy_chk", copy());
    add("bcopy", Does(10).reads(0).bytes(2).writes(1).bytes(2).surely());
    add("bzero explicit_bzero", Does(10).writes(0).bytes(1).surely().ignoresContents());
    add("memcmp bcmp", comparison().reads(0).bytes(2).reads(1).bytes(2));
    add("memchr memrchr", comparison().reads(0).bytes(2).returns(0));
    Does fill = Does(10).writes(0).bytes(2).surely().returns(0);
    const LibraryFunction computed = fill.function();
    for (const char* name : {"memset", "__memset_chk"})
      entries_.emplace(name, LibraryEntry{fill.ignoresContents().function(), computed, 1});
  }

  void addStrings() {
    add("strlen", comparison().reads(0));
    add("strnlen", comparison().reads(0).bytes(1));
    add("strcmp strspn strcspn", comparison().reads(0).reads(1));
    add("strncmp", comparison().reads(0).bytes(2).reads(1).bytes(2));
    add("strcasecmp strncasecmp strcoll", comparison().reads(0).reads(1).reads(Environment));
    add("strchr strrchr strchrnul index rindex", comparison().reads(0).returns(0));
    add("strstr strpbrk", comparison().reads(0).reads(1).returns(0));
    add("strcpy stpcpy __strcpy_chk __stpcpy_chk", Does().writes(0).reads(1).returns(0));
    add("strncpy stpncpy __strncpy_chk", Does().writes(0).bytes(2).surely().reads(1).bytes(2).returns(0));
    add("strcat strncat __strcat_chk __strncat_chk", Does().updates(0).reads(1).returns(0));
    add("strdup strndup", Does(80).reads(0).allocates().mayFail());
    add("strtok",
        Does(40).updates(0).reads(1).updates(Tokenizer).keepsArguments().readsUnknown().writesUnknown());
    add("strerror", Does(40).reads(Environment).updates(Other).writesUnknown());

    add("isalnum isalpha isascii isblank iscntrl isdigit isgraph islower isprint ispunct isspace isupper "
        "isxdigit toascii tolower toupper",
        Does(2).reads(Environment));
    add("__ctype_b_loc __ctype_tolower_loc __ctype_toupper_loc", Does(1).reads(Environment));
    add("atoi atol atoll atof", Does(50).reads(0).reads(Environment).mayFail());
    add("strtol strtoll strtoul strtoull strtoimax strtoumax strtod strtof strtold",
        Does(80).reads(0).storesEnd(1).reads(Environment).mayFail());

    add("sprintf", Does(300).writes(0).prints(1).mayFail());
    add("__sprintf_chk", Does(300).writes(0).prints(3).mayFail());
    add("snprintf", Does(300).writes(0).bytes(1).prints(2).mayFail());
    add("__snprintf_chk", Does(300).writes(0).bytes(1).prints(4).mayFail());
    add("sscanf", Does(300).reads(0).scans(1).mayFail());
  }

  void addStreams() {
    add("printf", output().prints(0));
    add("fprintf dprintf __printf_chk", output().prints(1));
    add("__fprintf_chk", output().prints(2));
    addStdio("putchar putc fputc", output());
    addStdio("puts fputs", output().reads(0));
    addStdio("fwrite", output().reads(0).bytes(1, 2));
    add("perror", output().reads(0).reads(Errno).reads(Environment));

    add("scanf", input().scans(0));
    add("fscanf", input().scans(1));
    addStdio("getchar getc fgetc ungetc", input());
    addStdio("fgets", input().writes(0).bytes(1).returns(0));
    addStdio("fread", input().writes(0).bytes(1, 2));

    addStdio("fflush clearerr", stream());
    addStdio("feof ferror fileno", Does(5).reads(Input).reads(Output));
    add("fclose fseek fseeko ftell ftello rewind tmpfile close lseek", stream());
    add("fopen fopen64 rename", stream().reads(0).reads(1));
    add("remove unlink", stream().reads(0));
    add("fgetpos", stream().writes(1).one());
    add("fsetpos", stream().reads(1).one());
    add("read", stream().writes(1).bytes(2));
    add("write", stream().reads(1).bytes(2));
  }

  void addState() {
    add("rand srand random srandom drand48 lrand48 mrand48 srand48", Does().updates(Random));
    add("rand_r", Does().updates(0).one());
    add("erand48 nrand48 jrand48", Does().updates(0).updates(Random));

    add("clock", Does(100).updates(Clock));
    add("time timespec_get", Does(40).updates(Clock).writes(0).one());
    add("gettimeofday", Does(40).updates(Clock).writes(0).one().writes(1).mayFail());
    add("clock_gettime", Does(40).updates(Clock).writes(1).one().mayFail());
    add("difftime", maths(2));

    add("getenv", Does(100).reads(0).reads(Environment).readsUnknown());
    add("setlocale", Does(500).reads(1).updates(Environment).readsUnknown().writesUnknown().mayFail());
    add("fegetround", Does(5).reads(Environment));
    add("fesetround fetestexcept feclearexcept feraiseexcept feenableexcept fedisableexcept",
        Does().updates(Environment));
    add("fegetenv feholdexcept fegetexceptflag", Does().updates(Environment).writes(0).one());
    add("fesetenv feupdateenv fesetexceptflag", Does().updates(Environment).reads(0).one());

    add("__errno_location __errno __error", Does(1));
    add("exit _exit _Exit quick_exit abort", Does().exits());
    add("__assert_fail", Does().reads(0).reads(1).reads(3).ignoresContents().exits());
    add("__assert_func", Does().reads(0).reads(2).reads(3).ignoresContents().exits());
  }

  void addFortran(std::string_view names, const Does& does) { add(names, does, {}, fortranPrefix); }

  void addFortranMaths() {
    const auto unary = [](double cost) { return maths(cost).reads(0).one().ignoresContents(); };
    const auto binary = [&](double cost) { return unary(cost).reads(1).one(); };
    const auto complex = [](double cost) {
      return maths(cost).writes(0).one().reads(1).one().ignoresContents();
    };
    addFortran("d_int r_int d_nint r_nint i_nint i_dnnt h_nint h_dnnt d_imag r_imag", unary(4));
    addFortran("d_lg10 r_lg10 c_abs z_abs", unary(40).mayFail());
    addFortran("d_sign r_sign i_sign h_sign d_dim r_dim i_dim h_dim d_prod", binary(3));
    addFortran("d_mod r_mod pow_di pow_ri pow_ii pow_hh", binary(20));
    addFortran("pow_dd", binary(60).mayFail());
    addFortran("d_cnjg r_cnjg", complex(3));
    addFortran("c_cos c_sin c_exp c_log c_sqrt z_cos z_sin z_exp z_log z_sqrt", complex(120).mayFail());
    addFortran("pow_zz", complex(200).reads(2).one().mayFail());
    addFortran("lbit_bits lbit_shift lbit_cshift i_len", Does(2));
  }

  /// The calls of one I/O statement share the library's state, and use the format, the internal file or the
  /// namelist that the first was given. An error in any of them ends the program. The first stands for
  /// all of the statement's input.
  void addFortranStatements() {
    const auto transfer = [] {
      return output().updates(Other).reads(Environment).readsUnknown().writesUnknown();
    };
    addFortran("s_wsle s_wsfe s_wsue s_wdfe s_wdue s_wsne s_rsfi s_wsfi s_rsli s_wsli s_rsni s_wsni",
               transfer().reads(0).keepsArguments());
    addFortran("s_rsle s_rsfe s_rsue s_rdfe s_rdue s_rsne f_open f_clos f_inqu f_rew f_back f_end",
               transfer().updates(Input).reads(0).keepsArguments());
    addFortran(
        "e_rsle e_wsle e_rsfe e_wsfe e_rsue e_wsue e_rdfe e_wdfe e_rdue e_wdue e_rsfi e_wsfi e_rsli e_wsli",
        transfer());
    addFortran("do_fio do_uio", transfer().reads(0).one().updates(1).ignoresContents());
    addFortran("do_lio", transfer().reads(0).one().reads(1).one().updates(2).ignoresContents());
    addFortran("s_stop", Does().reads(0).ignoresContents().exits());
    addFortran("s_copy", Does().writes(0).bytes(2).surely().reads(1).bytes(3).ignoresContents());
    addFortran("s_cmp i_indx l_ge l_gt l_le l_lt", comparison().reads(0).bytes(2).reads(1).bytes(3));
  }

  std::unordered_map<std::string, LibraryEntry> entries_;
};

template <std::size_t Count>
bool startsWithAny(std::string_view name, const std::array<const char*, Count>& all) {
  return std::ranges::any_of(all, [&](const char* prefix) { return name.starts_with(prefix); });
}

bool contains(std::string_view name, std::string_view part) {
  return name.find(part) != std::string_view::npos;
}

bool isOrHoldsVectors(const ir::Type& type) {
  if (!type.isRecord()) return type.kind == ir::TypeKind::Vector;
  const auto& fields = type.record->fields;
  return fields.size() == 1 && fields[0].type->innermost().kind == ir::TypeKind::Vector;
}

} // namespace

const LibraryEntry* findLibraryEntry(const ir::Function& function) {
  static const Table table;
  const LibraryEntry* exact = table.find(function.name);
  if (!exact && ir::isFortran(function.location.file)) exact = table.find(fortranPrefix + function.name);
  return exact ? exact : table.find(libraryName(function));
}

// Intrinsics with state (fences, counters, control registers) take and return no vector. Key Locker's do.
const LibraryFunction* findIntrinsic(std::string_view name, const ir::Expr& call) {
  static const LibraryFunction value = maths(1).function();
  static const LibraryFunction load = Does(1).reads(0).function();
  static const LibraryFunction store = Does(1).writes(0).function();
  static constexpr std::array vectorFamilies{"_mm_",  "_mm256_",      "_mm512_",       "ia32_",
                                             "neon_", "elementwise_", "shufflevector", "v"};
  static constexpr std::array scalarFamilies{"_mm_popcnt_", "_mm_crc32_", "_pext_u",  "_pdep_u", "_bzhi_u",
                                             "_lzcnt_u",    "_tzcnt_u",   "_bextr_u", "__crc32"};

  const auto arguments = call.operands | std::views::drop(1);
  const auto pointers = std::ranges::count_if(arguments, [](auto* each) { return each->type->isPointer(); });
  if (call.type->isPointer()) return nullptr;
  if (startsWithAny(name, scalarFamilies)) return pointers == 0 ? &value : nullptr;

  const bool hasVectors = isOrHoldsVectors(*call.type) || std::ranges::any_of(arguments, [](auto* each) {
                            return isOrHoldsVectors(*each->type);
                          });
  if (!hasVectors || !startsWithAny(name, vectorFamilies) || contains(name, "key")) return nullptr;
  if (pointers == 0) return &value;
  if (pointers > 1 || !call.operand(1).type->isPointer()) return nullptr;
  if (name.starts_with("vld")) return &load;
  if (name.starts_with("vst")) return &store;
  if (!name.starts_with("_mm")) return nullptr;
  if (contains(name, "load") || contains(name, "_lddqu") || contains(name, "_broadcast")) return &load;
  return contains(name, "store") || contains(name, "_stream") ? &store : nullptr;
}

const LibraryFunction* findByAttribute(const ir::Function& function) {
  static const LibraryFunction constant = maths(20).keepsArguments().function();
  static const LibraryFunction pure = [] {
    LibraryFunction result = maths(40).keepsArguments().readsUnknown().function();
    result.readsHidden = {Output, Input, Random, Tokenizer, Errno, Environment, Clock, Other};
    return result;
  }();
  // The C library also calls `const` what is constant for one thread only: its identity and its own
  // variables.
  const bool mayDependOnThread = function.type->element->isPointer() || function.name == "pthread_self" ||
                                 function.name == "thrd_current";
  if (function.isNoReturn || (function.isSystem && mayDependOnThread)) return nullptr;
  if (function.isDeclaredConst) return &constant;
  return function.isDeclaredPure ? &pure : nullptr;
}

} // namespace heddle::analysis
