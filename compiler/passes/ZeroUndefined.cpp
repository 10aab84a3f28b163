// SPDX-License-Identifier: GPL-2.0
//
// For an undefined value, such as a struct's padding or an uninitialized
// variable, each back end takes whatever some register holds. This makes it
// zero, so that a program that sends its padding sends the same on both ISAs.
//
//   call void @f(i64 undef)      becomes      call void @f(i64 0)

#include "Passes.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

static Constant *zeroed(Constant *C) {
  if (isa<UndefValue>(C))
    return Constant::getNullValue(C->getType());
  if (!isa<ConstantAggregate>(C))
    return C;
  SmallVector<Constant *> Parts;
  for (Value *Part : C->operand_values())
    Parts.push_back(zeroed(cast<Constant>(Part)));
  if (auto *Ty = dyn_cast<StructType>(C->getType()))
    return ConstantStruct::get(Ty, Parts);
  if (auto *Ty = dyn_cast<ArrayType>(C->getType()))
    return ConstantArray::get(Ty, Parts);
  return ConstantVector::get(Parts);
}

void popcorn::zeroUndefined(Module &M) {
  for (Function &F : M)
    for (Instruction &I : instructions(F))
      for (Use &Operand : I.operands())
        if (auto *C = dyn_cast<Constant>(Operand))
          Operand.set(zeroed(C));
}
