# SPDX-License-Identifier: GPL-2.0
#
# beanstalkd_load.rb PORT ADDRESS DIRECTORY PAUSE: as load.py, with Beaneater as the client.

require "beaneater"

CLIENTS = 3
port, address, _directory, pause = ARGV

def expect(got, wanted)
  raise "got #{got.inspect[0, 200]}, not #{wanted.inspect[0, 200]}" unless got == wanted
end

def round(server, name, random)
  producer, worker = Array.new(2) { Beaneater.new(server) }
  tube = producer.tubes[name]
  worker.tubes.watch!(name)

  # The worker is already waiting when this job comes.
  waiting = Thread.new { worker.tubes.reserve(120) }
  tube.put("first")
  expect(waiting.value.body, "first")
  waiting.value.delete

  bodies = [10, 1000, 20_000].map { |size| random.bytes(size).unpack1("H*") }
  bodies.each_with_index.reverse_each { |body, priority| tube.put(body, pri: priority, ttr: 600) }
  tube.put("later", delay: 3600)
  expect([tube.stats.current_jobs_ready, tube.stats.current_jobs_delayed], [3, 1])

  worker.tubes.reserve(120).release(delay: 0)
  worker.tubes.reserve(120).bury
  expect(tube.peek(:buried).body, bodies[0])
  2.times { expect(tube.kick(1)[:status], "KICKED") }
  (bodies + ["later"]).each do |body|
    job = worker.tubes.reserve(120)
    expect(job.body, body)
    job.touch
    job.delete
  end
  expect(tube.peek(:ready), nil)
  expect(producer.stats.total_jobs >= 5, true)
  [producer, worker].each(&:close)
end

Thread.abort_on_exception = true
$stdout.sync = true
stopping = false
clients = Array.new(CLIENTS) do |index|
  Thread.new do
    random = Random.new(index)
    until stopping
      round("#{address}:#{port}", "tube#{index}", random)
      $stdout.write("round\n")
      sleep(pause.to_f)
    end
  end
end
$stdin.read
stopping = true
clients.each(&:join)
