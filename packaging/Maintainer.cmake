# CPack reads this when it runs. The maintainer is whoever makes the package, unless CPACK_PACKAGE_CONTACT says.
if(NOT CPACK_PACKAGE_CONTACT)
  execute_process(COMMAND git config user.name OUTPUT_VARIABLE name OUTPUT_STRIP_TRAILING_WHITESPACE)
  execute_process(COMMAND git config user.email OUTPUT_VARIABLE email OUTPUT_STRIP_TRAILING_WHITESPACE)
  if(NOT name OR NOT email)
    message(FATAL_ERROR "The package needs a maintainer: set user.name and user.email with git config, "
                        "or configure with -DCPACK_PACKAGE_CONTACT='NAME <ADDRESS>'")
  endif()
  set(CPACK_PACKAGE_CONTACT "${name} <${email}>")
endif()
