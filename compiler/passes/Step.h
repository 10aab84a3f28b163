// SPDX-License-Identifier: GPL-2.0
//
// A function on a module, as a pass that is never skipped.

#ifndef POPCORN_STEP_H
#define POPCORN_STEP_H

#include "llvm/IR/PassManager.h"

namespace popcorn {

struct Step : llvm::PassInfoMixin<Step> {
  using Action = void (*)(llvm::Module &);

  explicit Step(Action Run) : Run(Run) {}
  llvm::PreservedAnalyses run(llvm::Module &M,
                              llvm::ModuleAnalysisManager &) const {
    Run(M);
    return llvm::PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  Action Run;
};

} // namespace popcorn

#endif
