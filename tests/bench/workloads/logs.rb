# Parses the lines of an access log, groups them, and takes the result through JSON.
require "json"

random = Random.new(1)
lines = Array.new(130_000) do |i|
  "user#{random.rand(5000)} [#{i}] \"GET /shop/item/#{random.rand(900)}?from=#{'list' * random.rand(12)}\" " \
    "#{[200, 200, 304, 404].sample(random: random)} #{random.rand(90_000)}"
end
requests = lines.map { |line| line.match(/(?<user>\S+) \[\d+\] "GET (?<path>\S+)" (?<status>\d+) (?<bytes>\d+)/).named_captures }
puts JSON.parse(JSON.generate(requests.group_by { |request| request["user"] })).size
