#include "rtl/synth/synthesis.h"

#include <iterator>
#include <map>
#include <set>
#include <sstream>
#include <stdexcept>

#include "rtl/sim/build_dir.h"
#include "rtl/sim/cache_entry.h"
#include "rtl/sim/core_files.h"
#include "rtl/sim/kit.h"
#include "rtl/sim/library.h"

namespace torusdrive::rtl {
namespace {

namespace fs = std::filesystem;

using Figures = std::map<std::string, std::string>;

constexpr std::string_view kScripts = "rtl/synth/";

// Yosys follows no symbolic link that has an absolute target.
CoreSpec AsYosysSeesIt(CoreSpec spec) {
  spec.simulation_sources.clear();
  for (fs::path& source : spec.sources) source = fs::weakly_canonical(source);
  for (fs::path& folder : spec.include_folders) folder = fs::weakly_canonical(folder);
  if (!spec.data_folder.empty()) spec.data_folder = fs::weakly_canonical(spec.data_folder);
  return spec;
}

// The text of a command file. `library` is as LibraryArguments gives it.
std::string SlangOptions(const CoreSpec& spec, const CoreFiles& files,
                         const std::vector<std::string>& library) {
  std::vector<std::string> words{"-Y", ".sv", "-Y", ".v", "-I", "."};
  for (const auto& [name, value] : spec.parameters)
    words.insert(words.end(), {"-G", name + "=" + std::to_string(value)});
  // Verilator looks for both modules and headers in each of these folders.
  for (const std::string& word : library) {
    const bool is_folder = words.back() == "-y";
    words.push_back(word);
    if (is_folder) words.insert(words.end(), {"-I", word});
  }
  for (const fs::path& folder : files.search_path()) words.insert(words.end(), {"-y", folder, "-I", folder});
  words.emplace_back("sources.sv");
  std::string text;
  for (const std::string& word : words) {
    for (const char c : word) {
      if (std::string_view(" \t\n\"'\\$#*").find(c) != std::string_view::npos) text += '\\';
      text += c;
    }
    text += '\n';
  }
  return text;
}

// slang takes one version of the language for all its files, unless a file that includes them says otherwise.
std::string Includer(const CoreSpec& spec, const CoreFiles& files) {
  std::string text;
  for (const auto& [name, value] : spec.defines) text.append("`define " + name + " ").append(value + "\n");
  for (const fs::path& input : files.inputs()) {
    const std::string line = "`include \"" + input.string() + "\"\n";
    text += input.extension() == ".v" ? "`begin_keywords \"1364-2005\"\n" + line + "`end_keywords\n" : line;
  }
  return text;
}

// slang does not say which files it found, so these are all that it could have.
std::vector<std::string> Ingredients(const CoreFiles& files, bool with_library) {
  const std::set<fs::path> extensions{".sv", ".svh", ".v", ".vh"};
  std::set<std::string> names(files.all().begin(), files.all().end());
  for (const fs::path& folder : files.search_path()) {
    for (const fs::directory_entry& file : fs::directory_iterator(folder)) {
      if (extensions.count(file.path().extension()) != 0) names.insert(file.path());
    }
  }
  for (const auto& [path, text] : Library()) {
    if (with_library || path.substr(0, kScripts.size()) == kScripts) names.emplace(path);
  }
  return {names.begin(), names.end()};
}

// `wanted` is as estimate.py takes it.
Figures Estimate(const char* wanted, const CoreSpec& given, const std::vector<std::string>& library,
                 const std::function<void()>& before_work) try {
  const fs::path kit = Kit("synth");
  const CoreSpec spec = AsYosysSeesIt(given);
  const CoreFiles files(spec);
  const std::string options = SlangOptions(spec, files, library);
  const std::string includer = Includer(spec, files);

  CacheEntry entry({wanted, spec.top, options, includer, spec.data_folder, ReadText(kit / "recipe")});
  if (!entry.IsFresh()) {
    if (before_work) before_work();
    entry.Begin(Ingredients(files, !library.empty()));
    const BuildDir build_dir;
    WriteText(build_dir / "options", options);
    WriteText(build_dir / "sources.sv", includer);
    files.WriteCopies(build_dir);
    std::set<std::string> folders(files.search_path().begin(), files.search_path().end());
    for (const fs::path& file : files.all()) folders.insert(file.parent_path().lexically_normal());
    std::vector<std::string> command{"python3", "-B", "-E", std::string(kScripts) + "estimate.py"};
    command.insert(command.end(), {kit, CacheFolder() / "cores/modules", wanted, spec.top, spec.data_folder});
    command.insert(command.end(), folders.begin(), folders.end());
    build_dir.Run(command);
    WriteText(entry / "estimate", ReadText(build_dir / "estimate"));
    entry.Seal();
  }
  Figures figures;
  std::istringstream lines(ReadText(entry / "estimate"));
  for (std::string name, value; std::getline(lines, name, ' ') && std::getline(lines, value);)
    figures[name] = value;
  return figures;
} catch (const std::runtime_error& error) {
  // The script's messages are Yosys's or its own.
  constexpr std::string_view kFailed = "python3 failed:\n";
  std::string_view cause = error.what();
  if (cause.substr(0, kFailed.size()) == kFailed) cause.remove_prefix(kFailed.size());
  throw std::runtime_error("cannot synthesize the core " + given.top + ": " + std::string(cause));
}

Area AreaOf(const Figures& figures) {
  const auto count = [&](const char* name) { return std::stoull(figures.at(name)); };
  return {count("luts"), count("registers"), count("dsps"), std::stod(figures.at("brams")), count("urams")};
}

LongestPath PathOf(const Figures& figures) {
  std::istringstream untimed(figures.at("untimed"));
  return {std::stod(figures.at("picoseconds")) / 1000,
          figures.at("from"),
          figures.at("to"),
          {std::istream_iterator<std::string>(untimed), {}}};
}

}  // namespace

Synthesis Synthesize(const CoreSpec& spec, const std::function<void()>& before_work) {
  const Figures figures = Estimate("both", spec, LibraryArguments(spec), before_work);
  return {AreaOf(figures), PathOf(figures)};
}

Area SynthesizeArea(const CoreSpec& spec, const std::function<void()>& before_work) {
  return AreaOf(Estimate("area", spec, LibraryArguments(spec), before_work));
}

LongestPath Yardstick(const std::function<void()>& before_work) {
  CoreSpec spec;
  spec.top = "VexRiscv";
  spec.sources = {Kit("synth") / "VexRiscv.v"};
  return PathOf(Estimate("path", spec, {}, before_work));
}

}  // namespace torusdrive::rtl
