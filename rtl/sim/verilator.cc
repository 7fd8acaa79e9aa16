#include "rtl/sim/verilator.h"

#include <algorithm>
#include <cstdio>
#include <sstream>
#include <stdexcept>
#include <utility>

#include "rtl/sim/core_files.h"
#include "rtl/sim/library.h"

namespace torusdrive::rtl {
namespace {

namespace fs = std::filesystem;

bool EndsWith(std::string_view text, std::string_view end) {
  return text.size() >= end.size() && text.substr(text.size() - end.size()) == end;
}

// rtl/meson.build asks the same of the Verilator that builds the built-in cores.
void RequireNewEnough(const std::string& version_line) {
  // Such as "Verilator 5.006 2023-01-22 rev (Debian 5.006-3)". A version that cannot be read gets its chance.
  int major = 0, minor = 0, length = 0;
  if (std::sscanf(version_line.c_str(), "Verilator %d.%d%n", &major, &minor, &length) == 2 &&
      std::pair(major, minor) < std::pair(5, 6)) {
    throw std::runtime_error(version_line.substr(0, length) + " is too old; put 5.006 or later on PATH");
  }
}

}  // namespace

std::vector<std::string> VerilatorCommand(const CoreSpec& spec) {
  // The optimizer of data flow joins a wide port's words by a chain of copies, which is slow to build and to
  // run. Verilator 5.006 may split a function between a loop that it has made and that loop's variable.
  std::istringstream options(
      "verilator --cc -O3 -fno-dfg -fno-reloop --x-assign fast --assert --no-timing --no-MMD -Wno-fatal "
      "-Wno-lint "
      "-Wno-style "
      "-Werror-USERERROR -Werror-USERFATAL +1364-2005ext+v "
      "--unroll-count 256 --output-split-cfuncs 500 --prefix Vcore --Mdir model --top-module");
  std::vector<std::string> command;
  for (std::string word; options >> word;) command.push_back(word);
  command.push_back(spec.top);
  for (const auto& [name, value] : spec.parameters)
    command.push_back("-G" + name + "=" + std::to_string(value));
  for (std::string& argument : LibraryArguments(spec)) command.push_back(std::move(argument));
  for (const auto& [name, value] : spec.defines) command.push_back(("-D" + name + "=").append(value));
  const CoreFiles files(spec);
  for (const fs::path& folder : files.search_path()) command.push_back("-I" + folder.string());
  command.insert(command.end(), files.inputs().begin(), files.inputs().end());
  return command;
}

std::vector<std::string> Verilate(const BuildDir& build_dir, const CoreSpec& spec,
                                  const std::vector<std::string>& command) {
  build_dir.Run({command[0], "--version"});
  RequireNewEnough(ReadText(build_dir / "log"));
  const CoreFiles files(spec);
  files.WriteCopies(build_dir);
  build_dir.Run(command);

  std::vector<std::string> names;
  // Such as: S 1234 ... "rtl/arith/mod_mul.sv". Newer Verilators put a hash, in quotes too, before the name.
  std::istringstream lines(ReadText(build_dir / "model/Vcore__verFiles.dat"));
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line[0] != 'S' || EndsWith(line, "verilator_bin\"")) continue;
    const size_t after_hash = line.find(R"(" ")");
    const size_t start = after_hash != std::string::npos ? after_hash + 3 : line.find('"') + 1;
    names.push_back(line.substr(start, line.size() - 1 - start));
  }
  // Each command names the library's packages. With a misread list, the cache would miss changes to the core.
  if (std::none_of(names.begin(), names.end(),
                   [](const std::string& name) { return Library().count(name) != 0; }))
    throw std::runtime_error(
        "this Verilator lists its input files in an unknown form; use one from 5.006 to 5.052");
  // Verilator knows nothing of data files, or of the originals of copies.
  for (const fs::path& file : files.all()) {
    if (std::count(names.begin(), names.end(), file.string()) == 0) names.push_back(file);
  }
  return names;
}

}  // namespace torusdrive::rtl
