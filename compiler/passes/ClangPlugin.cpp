// SPDX-License-Identifier: GPL-2.0
//
// What clang does to each file for us. The link decides what is reachable from
// the files' summaries, so every reference has to be plain to see by then.

#include "Passes.h"
#include "Step.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/PassPlugin.h"

using namespace llvm;
using namespace popcorn;

static void extendPipeline(PassBuilder &PB) {
  PB.registerPipelineStartEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(Step(checkNeutral));
      });
  PB.registerOptimizerLastEPCallback(
      [](ModulePassManager &Passes, OptimizationLevel) {
        Passes.addPass(Step(lowerMathCalls));
        Passes.addPass(Step(keepSections));
      });
}

extern "C" PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "popcorn", "1", extendPipeline};
}
