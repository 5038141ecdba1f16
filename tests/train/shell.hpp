#pragma once

#include "platform/process.hpp"
#include "tests/support/check.hpp"
#include "tests/support/temp_dir.hpp"
#include "train/files.hpp"

namespace wattle::train {

struct Shell {
  /// Runs the script in the test's folder, where `$train` is the program.
  platform::Exit run(const std::string& script) const {
    return test::must(platform::run({.argv = {"bash", "-c", "cd \"$0\" || exit; " + script, folder.path()},
                                     .env = {{"train", test::build_dir() / "bin/wattle-train"}},
                                     .deadline = 10min}));
  }
  [[nodiscard]] std::string bytes_of(const char* name) const {
    return test::must(read_file(folder / name, 1 << 30));
  }

  test::TempDir folder;
};

}  // namespace wattle::train
