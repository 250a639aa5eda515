# cmake -DNAME=function -DFOLDER=folder -P Embed.cmake
# Writes NAME.cpp, whose function gives the bytes of each file under the folder.
file(GLOB_RECURSE paths RELATIVE ${FOLDER} ${FOLDER}/*)
set(entries "")
foreach(path IN LISTS paths)
  file(READ ${FOLDER}/${path} hex HEX)
  file(SIZE ${FOLDER}/${path} size)
  string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${hex}")
  string(APPEND entries "      {\"${path}\", {\"${bytes}\", ${size}}},\n")
endforeach()
file(WRITE ${NAME}.cpp "#include \"server/core/embedded.h\"

namespace limno::server {

std::vector<EmbeddedFile> ${NAME}() {
  return {
${entries}  };
}

}  // namespace limno::server
")
