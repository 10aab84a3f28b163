-- SPDX-License-Identifier: GPL-2.0
-- usage: lua work.lua SCALE. Calls, tables, strings, garbage, errors and coroutines.
local scale = tonumber(arg[1])

local function fibonacci(n)
  return n < 2 and n or fibonacci(n - 1) + fibonacci(n - 2)
end

local function tree(depth)
  return depth == 0 and {} or { tree(depth - 1), tree(depth - 1) }
end

local function size(node)
  return node[1] and 1 + size(node[1]) + size(node[2]) or 1
end

local function primes(limit)
  local composite, count = {}, 0
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
  return count
end

local function orbit(steps)
  local x, y, dx, dy = 1.0, 0.0, 0.0, 1.0
  for _ = 1, steps do
    local cube = math.sqrt(x * x + y * y) ^ 3
    dx, dy = dx - x / cube * 0.001, dy - y / cube * 0.001
    x, y = x + dx * 0.001, y + dy * 0.001
  end
  return math.floor(x * 100)
end

local function words(count)
  local list, seen, distinct = {}, {}, 0
  for i = 1, count do list[i] = ("w%d"):format(i * 7919 % 1009) end
  table.sort(list)
  for word in table.concat(list, " "):gmatch("%w+") do
    if not seen[word] then seen[word], distinct = true, distinct + 1 end
  end
  return distinct
end

local function control(count)
  local total = 0
  local numbers = coroutine.wrap(function()
    for i = 1, count do coroutine.yield(i) end
  end)
  for _ = 1, count do total = total + select(2, pcall(error, numbers())) end
  return total
end

local total = 0
for _ = 1, scale do
  total = total + fibonacci(23) + size(tree(12)) + primes(30000) + orbit(20000)
  total = total + words(3000) + control(2000)
end
print(total)
