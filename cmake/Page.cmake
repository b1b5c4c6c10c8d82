# Writes OUTPUT, the definition of emptyPage(): DIRECTORY's index.html with the style sheets and scripts that it
# names put inside it. D3 and D3_LICENCE are the two files that come from elsewhere.
file(READ ${DIRECTORY}/index.html page)
file(GLOB parts ${DIRECTORY}/*.css ${DIRECTORY}/*.js)
foreach(path IN LISTS parts D3 D3_LICENCE)
  cmake_path(GET path FILENAME name)
  file(READ ${path} text)
  if(text MATCHES "</script|<!--")
    message(FATAL_ERROR "${path} cannot go inside a page, since it has '${CMAKE_MATCH_0}'")
  endif()
  string(REPLACE " src=\"${name}\">" ">\n${text}" page "${page}")
  string(REPLACE "<link rel=\"stylesheet\" href=\"${name}\">" "<style>\n${text}</style>" page "${page}")
endforeach()
file(WRITE ${OUTPUT} "#include \"report/empty_page.h\"

std::string_view heddle::report::emptyPage() { return R\"page(${page})page\"; }
")
