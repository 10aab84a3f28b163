// SPDX-License-Identifier: GPL-2.0

#include "Pipelines.h"
#include "Runtime.h"
#include "Support.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"

using namespace llvm;
using namespace popcorn;

static std::unique_ptr<TargetMachine> machineFor(Isa Which, bool Apart) {
  bool X86 = Which == Isa::X86_64;
  std::string Triple =
      X86 ? "x86_64-unknown-linux-musl" : "aarch64-unknown-linux-musl";
  std::string Problem;
  const Target *Found = TargetRegistry::lookupTarget(Triple, Problem);
  if (!Found)
    fail(Problem);
  TargetOptions Options;
  Options.AllowFPOpFusion = FPOpFusion::Strict;
  Options.UseInitArray = true;
  Options.TrapUnreachable = true;
  Options.NoTrapAfterNoreturn = true;
  Options.FunctionSections = Apart;
  Options.DataSections = Apart;
  Options.DebuggerTuning = DebuggerKind::GDB;
  return std::unique_ptr<TargetMachine>(Found->createTargetMachine(
      Triple, X86 ? "x86-64" : "generic", X86 ? "+cx16" : "+neon", Options,
      Reloc::PIC_, CodeModel::Small, CodeGenOptLevel::Default));
}

/// libc is part of the program, and what is unused is gone. So no pass may
/// bring in a call to it, but for the block functions, which are always kept.
static TargetLibraryInfoImpl libraryFor(const TargetMachine &Machine) {
  TargetLibraryInfoImpl Library(Machine.getTargetTriple());
  Library.disableAllFunctions();
  for (LibFunc F : {LibFunc_memcpy, LibFunc_memmove, LibFunc_memset,
                    LibFunc_memcmp, LibFunc_bcmp})
    Library.setAvailable(F);
  return Library;
}

/// A resume clone has phis at every site, and SLP's time is quadratic in phis.
static bool isWorthRunning(StringRef Pass, Any Unit) {
  const auto *F = any_cast<const Function *>(&Unit);
  return !F || Pass != "SLPVectorizerPass" ||
         !(*F)->hasFnAttribute(ResumeAttribute);
}

static void runPasses(Module &M, TargetMachine &Machine, StringRef Pipeline) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassInstrumentationCallbacks Callbacks;
  OptNoneInstrumentation SkipUnoptimized(/*DebugLogging=*/false);
  SkipUnoptimized.registerCallbacks(Callbacks);
  Callbacks.registerShouldRunOptionalPassCallback(isWorthRunning);

  PassBuilder PB(&Machine, PipelineTuningOptions(), std::nullopt, &Callbacks);
  registerPasses(PB);
  Functions.registerPass(
      [&] { return TargetLibraryAnalysis(libraryFor(Machine)); });
  PB.registerModuleAnalyses(Modules);
  PB.registerCGSCCAnalyses(Components);
  PB.registerFunctionAnalyses(Functions);
  PB.registerLoopAnalyses(Loops);
  PB.crossRegisterProxies(Loops, Functions, Components, Modules);

  ModulePassManager Passes;
  if (Error Problem = PB.parsePassPipeline(Passes, Pipeline))
    fail(toString(std::move(Problem)));
  Passes.run(M, Modules);
  stopOnErrors();
}

void popcorn::runNeutralPasses(Module &M, StringRef Pipeline) {
  runPasses(M, *machineFor(Isa::AArch64, /*Apart=*/false), Pipeline);
}

std::string popcorn::emitObject(Module &M, Isa Which, bool Apart) {
  std::unique_ptr<TargetMachine> Machine = machineFor(Which, Apart);
  M.setTargetTriple(Machine->getTargetTriple().str());
  M.setDataLayout(Machine->createDataLayout());
  retarget(M, Which);
  runPasses(M, *Machine, Vectorizing);
  if (Which == Isa::X86_64)
    branchOnNaNs(M);

  SmallString<0> Object;
  raw_svector_ostream Output(Object);
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(libraryFor(*Machine)));
  if (Machine->addPassesToEmitFile(Passes, Output, nullptr,
                                   CodeGenFileType::ObjectFile))
    fail("this LLVM cannot write object files for " + M.getTargetTriple());
  Passes.run(M);
  stopOnErrors();
  return std::string(Object);
}

void popcorn::initializeTargets() {
  LLVMInitializeAArch64TargetInfo();
  LLVMInitializeAArch64Target();
  LLVMInitializeAArch64TargetMC();
  LLVMInitializeAArch64AsmPrinter();
  LLVMInitializeAArch64AsmParser();
  LLVMInitializeX86TargetInfo();
  LLVMInitializeX86Target();
  LLVMInitializeX86TargetMC();
  LLVMInitializeX86AsmPrinter();
  LLVMInitializeX86AsmParser();
}
