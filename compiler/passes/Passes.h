// SPDX-License-Identifier: GPL-2.0
//
// The steps from C's bitcode to two programs. Each has a file of its name.
// ClangPlugin.cpp and lower/Pipelines.h give their order.

#ifndef POPCORN_PASSES_H
#define POPCORN_PASSES_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class Module;
class PassBuilder;
} // namespace llvm

namespace popcorn {

enum class Isa : bool { AArch64, X86_64 };

// Failures are reported as errors to the module's context.
void checkNeutral(llvm::Module &M);
void lowerMathCalls(llvm::Module &M);
void keepSections(llvm::Module &M);
void closeUnit(llvm::Module &M, llvm::ArrayRef<llvm::StringRef> Overridden);
/// For tests: applies the facts of a program that has just this unit.
void applyOwnFacts(llvm::Module &M);
void lowerVariadics(llvm::Module &M);
void lowerThreadLocals(llvm::Module &M);
void lowerComputedGoto(llvm::Module &M);
void canonicalizeNaNs(llvm::Module &M);
void zeroUndefined(llvm::Module &M);
void placeMigrationPoints(llvm::Module &M);
void dropMigrationPoints(llvm::Module &M);
void buildDataStack(llvm::Module &M);
void lowerSetjmp(llvm::Module &M);
void assignSections(llvm::Module &M);
void buildUnwinding(llvm::Module &M);
void retarget(llvm::Module &M, Isa Target);
void branchOnNaNs(llvm::Module &M);

/// Makes the steps available by name, such as "popcorn-data-stack".
void registerPasses(llvm::PassBuilder &PB);

} // namespace popcorn

#endif
