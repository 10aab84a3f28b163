// SPDX-License-Identifier: GPL-2.0
//
// How generated code reaches the runtime.

#ifndef POPCORN_RUNTIME_H
#define POPCORN_RUNTIME_H

#include "abi.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"

namespace popcorn {

/// Marks a migration point until unwinding is built. It takes the point's kind.
inline constexpr llvm::StringLiteral PointMarker = "__popcorn_point";

/// Follows each of musl's system calls, until it becomes a point.
inline constexpr llvm::StringLiteral SyscallMarker = "__popcorn_syscall_point";

/// Sets up the landing of a function that calls setjmp().
inline constexpr llvm::StringLiteral LandFunction = "__popcorn_land";

/// The attribute of musl's functions.
inline constexpr llvm::StringLiteral LibcAttribute = "popcorn-libc";

/// The attribute of the clones that resume from neutral frames.
inline constexpr llvm::StringLiteral ResumeAttribute = "popcorn-resume";

// Facts of the whole program, as attributes: see Program.h.
inline constexpr llvm::StringLiteral AddressTakenAttribute = "popcorn-taken";
inline constexpr llvm::StringLiteral EntryPointAttribute = "popcorn-entry";
inline constexpr llvm::StringLiteral UnwindsAttribute = "popcorn-unwinds";
inline constexpr llvm::StringLiteral ParametersAttribute = "popcorn-parameters";
inline constexpr llvm::StringLiteral OffsetAttribute = "popcorn-offset";

/// With its offset after it, the initial value of a thread-local variable.
inline constexpr llvm::StringLiteral ThreadImagePrefix = "__popcorn_tls.";

/// With a number after it, the section of a function whose address is taken.
inline constexpr llvm::StringLiteral AlignedSectionPrefix = ".text.aligned.";

/// A back end may call these from anywhere, so they must never unwind.
inline constexpr llvm::StringLiteral BlockFunctions[] = {
    "memcpy", "memmove", "memset", "memcmp", "bcmp"};

/// The address of a POPCORN_STATE_* field of the current thread.
inline llvm::Constant *stateField(llvm::LLVMContext &C, int Offset) {
  return llvm::ConstantExpr::getIntToPtr(
      llvm::ConstantInt::getSigned(llvm::Type::getInt64Ty(C), Offset),
      llvm::PointerType::get(C, POPCORN_STATE_SPACE));
}

// Signal handlers use the state too, so these are volatile.
inline llvm::Value *loadState(llvm::IRBuilderBase &B, llvm::Type *Ty,
                              int Offset, const llvm::Twine &Name = "") {
  return B.CreateLoad(Ty, stateField(B.getContext(), Offset),
                      /*isVolatile=*/true, Name);
}

inline void storeState(llvm::IRBuilderBase &B, llvm::Value *V, int Offset) {
  B.CreateStore(V, stateField(B.getContext(), Offset), /*isVolatile=*/true);
}

/// Moves the data stack's pointer. A signal handler's frames start there, so no
/// access to the stack may cross the store.
inline void setDataStack(llvm::IRBuilderBase &B, llvm::Value *Pointer) {
  auto Order = llvm::AtomicOrdering::SequentiallyConsistent;
  B.CreateFence(Order, llvm::SyncScope::SingleThread);
  storeState(B, Pointer, POPCORN_STATE_DATA_SP);
  B.CreateFence(Order, llvm::SyncScope::SingleThread);
}

inline llvm::Value *addBytes(llvm::IRBuilderBase &B, llvm::Value *Pointer,
                             uint64_t Offset, const llvm::Twine &Name = "") {
  return B.CreatePtrAdd(Pointer, B.getInt64(Offset), Name);
}

/// Calls a function of the native layer, whose type follows from the arguments.
inline llvm::CallInst *callRuntime(llvm::IRBuilderBase &B, llvm::StringRef Name,
                                   llvm::ArrayRef<llvm::Value *> Args = {},
                                   llvm::Type *Result = nullptr) {
  llvm::SmallVector<llvm::Type *> Types;
  for (llvm::Value *Arg : Args)
    Types.push_back(Arg->getType());
  auto *Ty = llvm::FunctionType::get(Result ? Result : B.getVoidTy(), Types,
                                     /*isVarArg=*/false);
  llvm::Module *M = B.GetInsertBlock()->getModule();
  return B.CreateCall(M->getOrInsertFunction(Name, Ty), Args);
}

/// A new block that ends the program through the runtime's function \p Name.
inline llvm::BasicBlock *fatalBlock(llvm::Function &F, llvm::StringRef Name) {
  auto *Block = llvm::BasicBlock::Create(F.getContext(), "fatal", &F);
  llvm::IRBuilder<> B(Block);
  callRuntime(B, Name)->setDoesNotReturn();
  B.CreateUnreachable();
  return Block;
}

/// The function that \p I calls by name, even if with another type.
inline llvm::Function *directCallee(const llvm::Instruction &I) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  return Call ? llvm::dyn_cast<llvm::Function>(Call->getCalledOperand())
              : nullptr;
}

inline bool isCallTo(const llvm::Instruction &I, llvm::StringRef Name) {
  const llvm::Function *Callee = directCallee(I);
  return Callee && Callee->getName() == Name;
}

inline bool isIndirectCall(const llvm::Instruction &I) {
  const auto *Call = llvm::dyn_cast<llvm::CallInst>(&I);
  return Call && !Call->isInlineAsm() && !directCallee(I);
}

/// Whether a pointer to \p F can exist, in this unit or another.
inline bool isAddressTaken(const llvm::Function &F) {
  return F.hasFnAttribute(AddressTakenAttribute) ||
         llvm::any_of(F.uses(), [](const llvm::Use &U) {
           const auto *Call = llvm::dyn_cast<llvm::CallInst>(U.getUser());
           return Call ? !Call->isCallee(&U)
                       : !llvm::isa<llvm::GlobalAlias>(U.getUser());
         });
}

/// The name without the suffixes that LLVM adds to keep names apart.
inline llvm::StringRef sourceName(const llvm::Value &V) {
  return V.getName().split('.').first;
}

/// Weights for a branch or select whose condition is almost never true.
inline llvm::MDNode *rarely(llvm::LLVMContext &C) {
  return llvm::MDBuilder(C).createUnlikelyBranchWeights();
}

/// Where code goes that must run as \p Return leaves its function.
inline llvm::Instruction *exitPoint(llvm::ReturnInst &Return) {
  llvm::Instruction *Tail = Return.getParent()->getTerminatingMustTailCall();
  return Tail ? Tail : &Return;
}

/// Where code goes that computes the operand \p U.
inline llvm::Instruction *usePoint(const llvm::Use &U) {
  if (auto *Phi = llvm::dyn_cast<llvm::PHINode>(U.getUser()))
    return Phi->getIncomingBlock(U)->getTerminator();
  return llvm::cast<llvm::Instruction>(U.getUser());
}

/// Sets an operand. A phi's entries for one block must agree, so all are set.
inline void setOperand(llvm::Use &U, llvm::Value *V) {
  if (auto *Phi = llvm::dyn_cast<llvm::PHINode>(U.getUser()))
    Phi->setIncomingValueForBlock(Phi->getIncomingBlock(U), V);
  else
    U.set(V);
}

} // namespace popcorn

#endif
