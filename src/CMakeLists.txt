# One library per folder. A folder can include only the folders that it uses, directly or not:
# each library's include directory holds a link to its own folder and nothing else.
function(heddle_folder folder)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "USES;PRIVATE;PRECOMPILE")
  string(REPLACE "/" "_" name heddle_${folder})
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp ${folder}/*.h)
  list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  set(link ${PROJECT_BINARY_DIR}/include/${name}/src/${folder})
  cmake_path(GET link PARENT_PATH parent)
  file(MAKE_DIRECTORY ${parent})
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/${folder} ${link} SYMBOLIC)
  target_include_directories(${name} PUBLIC ${PROJECT_BINARY_DIR}/include/${name}/src)
  list(TRANSFORM arg_USES PREPEND heddle_)
  target_link_libraries(${name} PUBLIC ${arg_USES} fmt::fmt PRIVATE ${arg_PRIVATE})
  if(arg_PRECOMPILE)
    target_precompile_headers(${name} PRIVATE ${common_headers} ${arg_PRECOMPILE})
  else()
    target_precompile_headers(${name} REUSE_FROM heddle_support)
  endif()
endfunction()

heddle_folder(support PRIVATE llvm_support PRECOMPILE <fmt/ranges.h>)
heddle_folder(ir USES support)
heddle_folder(frontend USES ir PRIVATE clang-cpp llvm_support PRECOMPILE <clang/AST/ASTContext.h> <clang/AST/Expr.h>)
heddle_folder(emit USES ir)
heddle_folder(analysis USES ir PRIVATE isl)
heddle_folder(transform USES analysis)
heddle_folder(plan USES ir)
heddle_folder(model USES analysis plan PRIVATE tomlplusplus::tomlplusplus)
heddle_folder(strategy/loop USES transform model)
heddle_folder(strategy/pipeline USES transform model)
heddle_folder(strategy/tasks USES transform model)
heddle_folder(strategy/affine USES transform model PRIVATE isl PRECOMPILE <isl/cpp.h>)
heddle_folder(strategy/irregular USES strategy_loop)
heddle_folder(distribute USES strategy_irregular)
heddle_folder(search USES distribute strategy_affine strategy_irregular strategy_loop strategy_pipeline strategy_tasks)
heddle_folder(report USES search PRIVATE nlohmann_json::nlohmann_json llvm_support)
heddle_folder(partition USES ir PRIVATE graph_library nlohmann_json::nlohmann_json)
heddle_folder(cli USES frontend emit partition report PRIVATE CLI11::CLI11 llvm_support)

# The partitioners that distributed programs run.
add_library(graph_library STATIC ${PROJECT_SOURCE_DIR}/runtime/mpi/heddle_graph.c)
target_include_directories(graph_library INTERFACE ${PROJECT_SOURCE_DIR}/runtime/mpi)
target_link_libraries(graph_library PUBLIC optional_metis)

file(GLOB genetic CONFIGURE_DEPENDS search/genetic/*.cpp search/genetic/*.h)
target_sources(heddle_search PRIVATE ${genetic})
target_link_libraries(heddle_search PRIVATE Threads::Threads)

target_compile_definitions(heddle_frontend PRIVATE
  HEDDLE_CLANG_RESOURCES="${LLVM_LIBRARY_DIR}/clang/${LLVM_VERSION_MAJOR}")

# Defines cli::FUNCTION(), which cli/HEADER declares, with the files below DIRECTORY that match the patterns.
function(heddle_embed function header directory)
  cmake_parse_arguments(PARSE_ARGV 3 arg "" EXCEPT "")
  list(TRANSFORM arg_UNPARSED_ARGUMENTS PREPEND ${PROJECT_SOURCE_DIR}/${directory}/ OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE files CONFIGURE_DEPENDS ${patterns})
  if(arg_EXCEPT)
    list(FILTER files EXCLUDE REGEX ${arg_EXCEPT})
  endif()
  add_custom_command(OUTPUT ${function}.cpp
    COMMAND ${CMAKE_COMMAND} -DFUNCTION=${function} -DHEADER=${header} -DDIRECTORY=${PROJECT_SOURCE_DIR}/${directory}
            "-DFILES=${files}" -DOUTPUT=${function}.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    DEPENDS ${files} ${PROJECT_SOURCE_DIR}/cmake/Embed.cmake
    VERBATIM)
  target_sources(heddle_cli PRIVATE ${function}.cpp)
endfunction()

heddle_embed(runtimeFiles runtime_files.h runtime *.c *.h EXCEPT "/(heddle_profile|mpi/|board/)[^/]*$")
heddle_embed(mpiFiles runtime_files.h runtime mpi/*)
heddle_embed(boardFiles runtime_files.h runtime board/*)
heddle_embed(probeFiles runtime_files.h runtime heddle_profile*)
heddle_embed(experimentFiles calibration.h src/cli/experiments *.c)
heddle_embed(platformFiles platforms.h platforms *.toml)
set_source_files_properties(cli/request.cpp PROPERTIES COMPILE_DEFINITIONS HEDDLE_VERSION="${PROJECT_VERSION}")

file(GLOB page CONFIGURE_DEPENDS report/page/*)
add_custom_command(OUTPUT empty_page.cpp
  COMMAND ${CMAKE_COMMAND} -DDIRECTORY=${CMAKE_CURRENT_SOURCE_DIR}/report/page -DD3=${D3} -DD3_LICENCE=${D3_LICENCE}
          -DOUTPUT=empty_page.cpp -P ${PROJECT_SOURCE_DIR}/cmake/Page.cmake
  DEPENDS ${page} ${D3} ${PROJECT_SOURCE_DIR}/cmake/Page.cmake
  VERBATIM)
target_sources(heddle_report PRIVATE empty_page.cpp)

add_executable(heddle cli/main.cpp)
target_link_libraries(heddle PRIVATE heddle_cli)
set_target_properties(heddle PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)

# Under this name the program is `heddle cc`.
file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
file(CREATE_LINK heddle ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/heddle-cc SYMBOLIC)
