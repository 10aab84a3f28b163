-- SPDX-License-Identifier: GPL-2.0
-- Ends a run of wrk with one thread after as many answers as the argument says.

local ffi = require("ffi")
ffi.cdef("int getpid(void); int kill(int, int);")

local SIGINT = 2
local left

function init(args)
	left = tonumber(args[1])
end

function response()
	left = left - 1
	if left == 0 then
		wrk.thread:stop()
		-- The main thread would sleep for the rest of the run's duration.
		ffi.C.kill(ffi.C.getpid(), SIGINT)
	end
end
