// SPDX-License-Identifier: GPL-2.0
//
// Reports what would mean different things on the two ISAs. It runs inside
// clang, where errors still have a place in the source, and again at the link.

#include "Passes.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static constexpr StringLiteral WayOut =
    "; write it in portable C, under #ifdef __popcorn__ if need be";

/// Empty assembly is a compiler barrier, and fine if any ISA has its operands.
static bool isBarrier(const InlineAsm &Asm) {
  if (!StringRef(Asm.getAsmString()).trim().empty())
    return false;
  for (const InlineAsm::ConstraintInfo &Operand : Asm.ParseConstraints())
    for (StringRef Code : Operand.Codes)
      if (Code != "{memory}" && Code != "{cc}" &&
          Code.find_first_not_of("rminX0123456789") != StringRef::npos)
        return false;
  return true;
}

/// What the intrinsic is called in an error, or nothing if it is neutral.
static std::string describeNative(const IntrinsicInst &Call) {
  switch (Call.getIntrinsicID()) {
  case Intrinsic::frameaddress:
    return cast<ConstantInt>(Call.getArgOperand(0))->isZero()
               ? ""
               : "the address of a caller's frame";
  case Intrinsic::returnaddress:
  case Intrinsic::addressofreturnaddress:
    return "a return address";
  case Intrinsic::read_register:
  case Intrinsic::read_volatile_register:
  case Intrinsic::write_register:
    return "a register variable";
  case Intrinsic::thread_pointer:
    return "the thread pointer";
  case Intrinsic::readcyclecounter:
  case Intrinsic::readsteadycounter:
    return "the cycle counter";
  case Intrinsic::clear_cache:
    return "code generated at run time";
  case Intrinsic::sponentry:
  case Intrinsic::eh_dwarf_cfa:
  case Intrinsic::eh_return_i64:
  case Intrinsic::eh_unwind_init:
  case Intrinsic::vscale:
  case Intrinsic::vector_reduce_fmax:
  case Intrinsic::vector_reduce_fmin:
    break;
  default:
    if (!Call.getCalledFunction()->isTargetIntrinsic())
      return "";
  }
  return ("the intrinsic " + Call.getCalledFunction()->getName()).str();
}

static bool isNeutral(CallingConv::ID Convention) {
  return Convention == CallingConv::C || Convention == CallingConv::Fast ||
         Convention == CallingConv::Cold;
}

static void refuse(const Function &F, const Twine &What,
                   const DebugLoc &Place = {}) {
  F.getContext().diagnose(DiagnosticInfoUnsupported(
      F, What + " cannot be the same on both ISAs" + WayOut, Place));
}

static void checkCall(const CallBase &Call) {
  const Function &F = *Call.getFunction();
  if (const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand())) {
    if (!isBarrier(*Asm) || !isa<CallInst>(Call))
      F.getContext().emitError(
          &Call, "inline assembly cannot be the same on both ISAs" + WayOut);
  } else if (const auto *Builtin = dyn_cast<IntrinsicInst>(&Call)) {
    std::string What = describeNative(*Builtin);
    if (!What.empty())
      refuse(F, What, Call.getDebugLoc());
  } else if (!isa<CallInst>(Call)) {
    refuse(F, "exception handling", Call.getDebugLoc());
  } else if (!isNeutral(Call.getCallingConv())) {
    refuse(F, "a special calling convention", Call.getDebugLoc());
  }
}

void popcorn::checkNeutral(Module &M) {
  auto RefuseInFile = [&](const Twine &What) {
    M.getContext().emitError(M.getSourceFileName() + ": " + What +
                             " cannot be the same on both ISAs" + WayOut);
  };
  StringRef Asm = StringRef(M.getModuleInlineAsm()).trim();
  if (!Asm.empty())
    RefuseInFile("the file-scope assembly \"" + Asm.split('\n').first + "\"");
  for (const GlobalIFunc &IFunc : M.ifuncs())
    RefuseInFile("the ifunc '" + IFunc.getName() + "'");

  for (const Function &F : M) {
    if (!F.isDeclaration() && !isNeutral(F.getCallingConv()))
      refuse(F, "a special calling convention");
    for (const Instruction &I : instructions(F))
      if (const auto *Call = dyn_cast<CallBase>(&I))
        checkCall(*Call);
  }
}
