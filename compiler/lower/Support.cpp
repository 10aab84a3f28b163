// SPDX-License-Identifier: GPL-2.0

#include "Support.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LLVMContext.h"
#include "llvm/Support/ThreadPool.h"
#include <numeric>
#include <unistd.h>

using namespace llvm;
using namespace popcorn;

static constexpr std::chrono::seconds QuietTime(2);
static const auto Started = std::chrono::steady_clock::now();

/// Guards the standard error, IsProgressShown and each Progress.
static std::mutex Terminal;
static bool IsProgressShown;
static std::atomic<bool> HasErrors;

static void eraseProgress() {
  if (std::exchange(IsProgressShown, false))
    errs() << "\r\033[K";
}

void popcorn::say(StringRef Kind, const Twine &Message) {
  std::lock_guard Lock(Terminal);
  eraseProgress();
  errs() << ("popcorn-clang: " + Kind + ": " + Message + "\n").str();
}

void popcorn::fail(const Twine &Message) {
  say("error", Message);
  _exit(1);
}

void popcorn::report(const DiagnosticInfo &Info) {
  if (Info.getSeverity() != DS_Error)
    return;
  std::string Text;
  raw_string_ostream Out(Text);
  DiagnosticPrinterRawOStream Printer(Out);
  Info.print(Printer);
  say("error", Text);
  HasErrors = true;
}

void popcorn::reportErrorsOf(LLVMContext &Context) {
  Context.setDiagnosticHandlerCallBack(
      [](const DiagnosticInfo *Info, void *) { report(*Info); });
}

void popcorn::stopOnErrors() {
  if (HasErrors)
    _exit(1);
}

Progress::~Progress() {
  std::lock_guard Lock(Terminal);
  eraseProgress();
}

void Progress::advance(size_t Steps) {
  static const bool IsTerminal =
      isatty(STDERR_FILENO) && StringRef(getenv("TERM")) != "dumb";
  std::lock_guard Lock(Terminal);
  Done += Steps;
  if (!IsTerminal || std::chrono::steady_clock::now() - Started < QuietTime)
    return;
  errs() << ("\rpopcorn-clang: " + Title + " " + Twine(Done) + "/" +
             Twine(Total) + "\033[K")
                .str();
  IsProgressShown = true;
}

void popcorn::inParallel(unsigned Jobs, StringRef Title, ArrayRef<size_t> Costs,
                         function_ref<void(size_t)> Work) {
  std::vector<size_t> Order(Costs.size());
  std::iota(Order.begin(), Order.end(), 0);
  sort(Order, [&](size_t A, size_t B) { return Costs[A] > Costs[B]; });
  Progress Shown(Title, Costs.size());
  DefaultThreadPool Pool(hardware_concurrency(Jobs));
  for (size_t Index : Order)
    Pool.async([&, Index] {
      Work(Index);
      Shown.advance();
    });
  Pool.wait();
}
