// SPDX-License-Identifier: GPL-2.0
//
// Offers the steps as passes: to opt for tests, to popcorn-lower for the link,
// and to clang, which runs the check on every file that it compiles.

#include "Passes.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/PassPlugin.h"

using namespace llvm;
using namespace popcorn;

namespace {

struct Step : PassInfoMixin<Step> {
  using Action = void (*)(Module &);

  explicit Step(Action Run) : Run(Run) {}
  PreservedAnalyses run(Module &M, ModuleAnalysisManager &) const {
    Run(M);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }

  Action Run;
};

} // namespace

static constexpr std::pair<StringLiteral, Step::Action> Steps[] = {
    {"popcorn-check", checkNeutral},
    {"popcorn-math-calls", lowerMathCalls},
    {"popcorn-close", closeProgram},
    {"popcorn-variadics", lowerVariadics},
    {"popcorn-thread-locals", lowerThreadLocals},
    {"popcorn-computed-goto", lowerComputedGoto},
    {"popcorn-nans", canonicalizeNaNs},
    {"popcorn-zero-undefined", zeroUndefined},
    {"popcorn-points", placeMigrationPoints},
    {"popcorn-no-points", dropMigrationPoints},
    {"popcorn-data-stack", buildDataStack},
    {"popcorn-setjmp", lowerSetjmp},
    {"popcorn-sections", assignSections},
    {"popcorn-unwinding", buildUnwinding},
    {"popcorn-aarch64", [](Module &M) { retarget(M, Isa::AArch64); }},
    {"popcorn-x86-64", [](Module &M) { retarget(M, Isa::X86_64); }},
    {"popcorn-nan-branches", branchOnNaNs},
};

void popcorn::registerPasses(PassBuilder &PB) {
  PB.registerPipelineParsingCallback(
      [](StringRef Name, ModulePassManager &Passes,
         ArrayRef<PassBuilder::PipelineElement>) {
        for (auto [Known, Run] : Steps) {
          if (Name == Known) {
            Passes.addPass(Step(Run));
            return true;
          }
        }
        return false;
      });
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "popcorn", "1", [](PassBuilder &PB) {
            registerPasses(PB);
            PB.registerPipelineStartEPCallback(
                [](ModulePassManager &Passes, OptimizationLevel) {
                  Passes.addPass(Step(checkNeutral));
                });
          }};
}
