// SPDX-License-Identifier: GPL-2.0
//
// How every part of popcorn-lower fails, and spreads its work.

#ifndef POPCORN_SUPPORT_H
#define POPCORN_SUPPORT_H

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/Support/Error.h"

namespace llvm {
class DiagnosticInfo;
class LLVMContext;
} // namespace llvm

namespace popcorn {

void say(llvm::StringRef Kind, const llvm::Twine &Message);
/// Ends the process, from any thread.
[[noreturn]] void fail(const llvm::Twine &Message);

template <typename T>
T orFail(llvm::Expected<T> Result, const llvm::Twine &Subject) {
  if (!Result)
    fail(Subject + ": " + toString(Result.takeError()));
  return std::move(*Result);
}

/// Shows an error, after which stopOnErrors() stops. Drops lesser diagnostics.
void report(const llvm::DiagnosticInfo &Info);
void reportErrorsOf(llvm::LLVMContext &Context);
void stopOnErrors();

/// A line on the terminal, if there is one, once the link has taken a while.
class Progress {
public:
  Progress(llvm::StringRef Title, size_t Total) : Title(Title), Total(Total) {
    advance(0);
  }
  Progress(const Progress &) = delete;
  ~Progress();
  void advance(size_t Steps = 1);

private:
  llvm::StringRef Title;
  size_t Total, Done = 0;
};

/// Calls \p Work with each index of \p Costs, the dearest first.
void inParallel(unsigned Jobs, llvm::StringRef Title,
                llvm::ArrayRef<size_t> Costs,
                llvm::function_ref<void(size_t)> Work);

} // namespace popcorn

#endif
