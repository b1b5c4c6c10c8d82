# Writes OUTPUT, the definition of cli::FUNCTION() with the FILES, which are named from DIRECTORY.
set(entries "")
foreach(path IN LISTS FILES)
  file(RELATIVE_PATH name ${DIRECTORY} ${path})
  file(READ ${path} digits HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${digits}")
  string(APPEND entries "      {\"${name}\", \"${bytes}\"},\n")
endforeach()
file(WRITE ${OUTPUT} "#include \"cli/${HEADER}\"

std::span<const heddle::cli::RuntimeFile> heddle::cli::${FUNCTION}() {
  static constexpr RuntimeFile files[] = {
${entries}  };
  return files;
}
")
