// SPDX-License-Identifier: GPL-2.0

#include "Program.h"
#include "Runtime.h"
#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace popcorn;

Program::Program(ArrayRef<Summary> Units, ArrayRef<StringRef> Roots,
                 bool WithPoints) {
  Starts.push_back(0);
  for (const Summary &Unit : Units)
    Starts.push_back(Starts.back() + Unit.size());
  Nodes.reserve(Starts.back());
  for (auto [Unit, Start] : zip(Units, Starts))
    for (const Symbol &S : Unit)
      Nodes.push_back({&S, Nodes.data() + Start});

  for (Node &N : Nodes)
    if (N.S->is(Symbol::Defined) && !N.S->is(Symbol::Local))
      ByName.try_emplace(N.S->Name, &N);
  for (Node &N : Nodes)
    N.Definition = N.S->is(Symbol::Defined) ? &N : ByName.lookup(N.S->Name);

  markLive(Roots);
  markMissing();
  layOutThreadBlock();
  if (WithPoints) {
    markEntryPoints();
    markUnwinders();
  }
}

/// The function or variable behind a symbol, or null.
Program::Node *Program::objectOf(const Node *N) {
  Node *Found = N ? N->Definition : nullptr;
  return Found && Found->S->is(Symbol::IsAlias)
             ? objectOf(&Found->Siblings[Found->S->References.front()])
             : Found;
}

void Program::markLive(ArrayRef<StringRef> Roots) {
  SmallVector<Node *> Work;
  for (StringRef Name : Roots)
    Work.push_back(ByName.lookup(Name));
  // The lists of constructors, and of what is "used".
  for (Node &N : Nodes)
    if (N.S->Name.starts_with("llvm."))
      Work.push_back(&N);

  while (!Work.empty()) {
    Node *N = Work.pop_back_val();
    if (!N || N->Known.is(Fact::Live))
      continue;
    N->Known.Flags |= Fact::Live;
    Work.push_back(N->Definition);
    for (uint32_t Index : N->S->Calls) {
      Work.push_back(&N->Siblings[Index]);
      if (Node *Callee = objectOf(Work.back()))
        Callee->Callers.push_back(N);
    }
    for (uint32_t Index : N->S->References) {
      Work.push_back(&N->Siblings[Index]);
      Node *Target = objectOf(Work.back());
      if (Target && Target->S->is(Symbol::IsFunction) &&
          !N->S->is(Symbol::IsAlias))
        Target->Known.Flags |= Fact::AddressTaken;
    }
  }
}

/// Whether a later step, the native layer or the linker script defines it.
static bool isDefinedLater(StringRef Name, const StringSet<> &Sections) {
  static constexpr StringLiteral Names[] = {"setjmp",
                                            "_setjmp",
                                            "sigsetjmp",
                                            "__sigsetjmp",
                                            "__cp_begin",
                                            "__cp_end",
                                            "__cp_cancel",
                                            "__init_array_start",
                                            "__init_array_end",
                                            "__fini_array_start",
                                            "__fini_array_end",
                                            "__ehdr_start",
                                            "__executable_start",
                                            "__bss_start",
                                            "_edata",
                                            "_end"};
  if (Name.consume_front("__start_") || Name.consume_front("__stop_"))
    return Sections.contains(Name);
  return Name.starts_with("__popcorn_") || is_contained(Names, Name);
}

void Program::markMissing() {
  StringSet<> Sections;
  for (const Node &N : Nodes)
    if (N.Known.is(Fact::Live) && !N.S->Section.empty())
      Sections.insert(N.S->Section);
  for (Node &N : Nodes)
    if (!N.Definition && !isDefinedLater(N.S->Name, Sections))
      N.Known.Flags |= Fact::Missing;
}

/// The program's functions have one, but for straight-line leaves, and for the
/// block functions and all that they call.
void Program::markEntryPoints() {
  SmallVector<Node *> Work;
  for (StringRef Name : BlockFunctions)
    Work.push_back(ByName.lookup(Name));
  while (!Work.empty())
    if (Node *N = objectOf(Work.pop_back_val()); N && !N->Pinned) {
      N->Pinned = true;
      for (uint32_t Index : N->S->Calls)
        Work.push_back(&N->Siblings[Index]);
    }

  for (Node &N : Nodes)
    if (N.S->is(Symbol::IsFunction) && !N.S->is(Symbol::InLibc) && !N.Pinned &&
        (N.Known.is(Fact::AddressTaken) || N.S->is(Symbol::CallsOrLoops)))
      N.Known.Flags |= Fact::EntryPoint;
}

void Program::markUnwinders() {
  SmallVector<Node *> Work;
  for (Node &N : Nodes) {
    // A weak function that is missing becomes a null pointer.
    auto MayStop = [&](uint32_t Index) {
      const Node &Callee = N.Siblings[Index];
      return Callee.S->Name == SyscallMarker || Callee.S->Name == PointMarker ||
             (Callee.S->is(Symbol::Weak) && Callee.Known.is(Fact::Missing));
    };
    if (N.Known.is(Fact::EntryPoint) || N.S->is(Symbol::CallsPointer) ||
        any_of(N.S->Calls, MayStop))
      Work.push_back(&N);
  }
  while (!Work.empty())
    if (Node *N = Work.pop_back_val(); !N->Known.is(Fact::Unwinds)) {
      N->Known.Flags |= Fact::Unwinds;
      Work.append(N->Callers);
    }
}

/// A new block is all zeros, so the image can stop where those variables start.
void Program::layOutThreadBlock() {
  for (bool Initialized : {true, false})
    for (Node &N : Nodes) {
      const Symbol &S = *N.S;
      if (!N.Known.is(Fact::Live) || !S.is(Symbol::ThreadLocal) ||
          objectOf(&N) != &N || S.is(Symbol::Initialized) != Initialized)
        continue;
      N.Known.Flags |= Fact::HasOffset;
      N.Known.Offset = alignTo(Block.Size, S.Alignment);
      Block.Size = N.Known.Offset + std::max<uint64_t>(S.Size, 1);
      Block.Alignment = std::max(Block.Alignment, S.Alignment);
      if (Initialized) {
        Block.Pieces.emplace_back(N.Known.Offset, S.Size);
        Block.ImageSize = Block.Size;
      }
    }
}

std::vector<Fact> Program::factsOf(size_t Unit) const {
  std::vector<Fact> Facts;
  for (size_t Index = Starts[Unit]; Index < Starts[Unit + 1]; ++Index) {
    const Node &N = Nodes[Index], *Object = objectOf(&N);
    Fact &F = Facts.emplace_back();
    if (!N.Known.is(Fact::Live))
      continue;
    F = N.Known;
    if (!Object || N.S->is(Symbol::Defined))
      continue;
    F = Object->Known;
    F.Flags &= ~Fact::AddressTaken;
    if (Object->S->is(Symbol::IsFunction)) {
      F.Flags |= Fact::HasSignature;
      F.Flags |= Object->S->is(Symbol::Variadic) ? Fact::Variadic : 0;
      F.Parameters = Object->S->Parameters;
    }
  }
  return Facts;
}

bool Program::usesLibc(StringRef Name) const {
  const Node *N = ByName.lookup(Name);
  return N && N->Known.is(Fact::Live) && objectOf(N)->S->is(Symbol::InLibc);
}

StringRef Program::unwindingBlockFunction() const {
  for (StringRef Name : BlockFunctions)
    if (const Node *N = objectOf(ByName.lookup(Name)))
      if (N->Known.is(Fact::Unwinds))
        return Name;
  return "";
}
