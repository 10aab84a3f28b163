// SPDX-License-Identifier: GPL-2.0
//
// Turns a whole program's bitcode into an object file for each ISA. All that
// decides what memory looks like happens once, in the neutral stages. Then the
// process forks, and the stock back ends run side by side.

#include "Passes.h"
#include "Runtime.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/IRReader/IRReader.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Passes/StandardInstrumentations.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/SourceMgr.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;
using popcorn::Isa;

static cl::opt<std::string> Input(cl::Positional, cl::Required,
                                  cl::desc("<bitcode>"));
static cl::opt<std::string> AArch64Output(cl::Positional, cl::Required,
                                          cl::desc("<AArch64 object>"));
static cl::opt<std::string> X86Output(cl::Positional, cl::Required,
                                      cl::desc("<x86-64 object>"));
static cl::opt<bool> Unaligned("unaligned",
                               cl::desc("No migration points, and a section "
                                        "for each function and variable"));

// Math calls come before the program is closed, while libm is still there.
static constexpr StringLiteral Closing =
    "popcorn-check,popcorn-math-calls,popcorn-close";

static constexpr StringLiteral Optimizing =
    "popcorn-variadics,thinlto-pre-link<O2>,elim-avail-extern,globalopt,"
    "globaldce,function(float2int,lower-constant-intrinsics,"
    "simplifycfg<switch-to-lookup;forward-switch-cond;switch-range-to-icmp>),"
    "globaldce,constmerge";

static constexpr StringLiteral Neutralizing =
    "popcorn-thread-locals,popcorn-computed-goto,popcorn-nans,"
    "popcorn-zero-undefined";

static constexpr StringLiteral AlignedEnding =
    "popcorn-points,popcorn-data-stack,popcorn-setjmp,popcorn-sections,"
    "popcorn-unwinding";

static constexpr StringLiteral UnalignedEnding =
    "popcorn-no-points,popcorn-data-stack,popcorn-setjmp,popcorn-unwinding";

// The tail of LLVM's -O2, less the passes that could add, merge or move data.
static constexpr StringLiteral Vectorizing =
    "function(early-cse,loop(loop-rotate,loop-deletion),loop-vectorize,"
    "infer-alignment,loop-load-elim,instcombine<no-verify-fixpoint>,"
    "simplifycfg<no-keep-loops;hoist-common-insts;sink-common-insts>,"
    "slp-vectorizer,vector-combine,loop-unroll<O2>,"
    "instcombine<no-verify-fixpoint>,loop-mssa(licm<allowspeculation>),"
    "loop-sink,instsimplify,div-rem-pairs,tailcallelim,simplifycfg)";

[[noreturn]] static void fail(const Twine &Message) {
  errs() << "popcorn-clang: error: " << Message << "\n";
  _exit(1);
}

namespace {

struct Reporter : DiagnosticHandler {
  bool handleDiagnostics(const DiagnosticInfo &Info) override {
    if (Info.getSeverity() != DS_Error)
      return true;
    DiagnosticPrinterRawOStream Printer(errs());
    errs() << "popcorn-clang: error: ";
    Info.print(Printer);
    errs() << "\n";
    return true;
  }
};

} // namespace

static void stopOnErrors(const Module &M) {
  if (M.getContext().getDiagHandlerPtr()->HasErrors)
    _exit(1);
}

static std::unique_ptr<TargetMachine> machineFor(Isa Which) {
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
  Options.FunctionSections = Unaligned;
  Options.DataSections = Unaligned;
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
         !(*F)->hasFnAttribute(popcorn::ResumeAttribute);
}

static void runPasses(Module &M, TargetMachine &Machine, StringRef Pipeline) {
  LoopAnalysisManager Loops;
  FunctionAnalysisManager Functions;
  CGSCCAnalysisManager Components;
  ModuleAnalysisManager Modules;
  PassInstrumentationCallbacks Callbacks;
  StandardInstrumentations Instruments(M.getContext(), false);
  Instruments.registerCallbacks(Callbacks, &Modules);
  Callbacks.registerShouldRunOptionalPassCallback(isWorthRunning);

  PassBuilder PB(&Machine, PipelineTuningOptions(), std::nullopt, &Callbacks);
  popcorn::registerPasses(PB);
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
  stopOnErrors(M);
}

static void emitObject(Module &M, Isa Which, StringRef Path) {
  std::unique_ptr<TargetMachine> Machine = machineFor(Which);
  M.setTargetTriple(Machine->getTargetTriple().str());
  M.setDataLayout(Machine->createDataLayout());
  popcorn::retarget(M, Which);
  runPasses(M, *Machine, Vectorizing);
  if (Which == Isa::X86_64)
    popcorn::branchOnNaNs(M);

  std::error_code Problem;
  raw_fd_ostream Output(Path, Problem, sys::fs::OF_None);
  if (Problem)
    fail(Path + ": " + Problem.message());
  legacy::PassManager Passes;
  Passes.add(new TargetLibraryInfoWrapperPass(libraryFor(*Machine)));
  if (Machine->addPassesToEmitFile(Passes, Output, nullptr,
                                   CodeGenFileType::ObjectFile))
    fail("this LLVM cannot write object files for " + M.getTargetTriple());
  Passes.run(M);
  stopOnErrors(M);
  Output.close();
  if (Output.has_error())
    fail(Path + ": " + Output.error().message());
}

static void initialize(int Count, char **Arguments) {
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

  SmallVector<const char *> All(Arguments, Arguments + Count);
  // Merging variables would move them, on one ISA alone.
  All.push_back("-aarch64-enable-global-merge=false");
  cl::ParseCommandLineOptions(static_cast<int>(All.size()), All.data());
}

int main(int Count, char **Arguments) {
  InitLLVM Init(Count, Arguments);
  setBugReportMsg("This is a bug in popcorn-clang; please report it.\n");
  initialize(Count, Arguments);

  LLVMContext Context;
  Context.setDiagnosticHandler(std::make_unique<Reporter>());
  SMDiagnostic Problem;
  std::unique_ptr<Module> M = parseIRFile(Input, Problem, Context);
  if (!M)
    fail(Input + ": " + Problem.getMessage());

  std::unique_ptr<TargetMachine> Neutral = machineFor(Isa::AArch64);
  for (StringRef Stage : {Closing, Optimizing, Neutralizing,
                          Unaligned ? UnalignedEnding : AlignedEnding})
    runPasses(*M, *Neutral, Stage);
  if (verifyModule(*M, &errs()))
    fail("the neutral program is malformed; this is a bug in popcorn-clang");

  pid_t Child = fork();
  if (Child < 0)
    fail(Twine("cannot fork: ") + strerror(errno));
  if (!Child) {
    emitObject(*M, Isa::AArch64, AArch64Output);
    _exit(0);
  }
  emitObject(*M, Isa::X86_64, X86Output);
  int Status = 0;
  if (waitpid(Child, &Status, 0) != Child || WIFSIGNALED(Status))
    fail("the AArch64 back end was killed; is memory short?");
  // Freeing a large module takes seconds.
  _exit(WEXITSTATUS(Status));
}
