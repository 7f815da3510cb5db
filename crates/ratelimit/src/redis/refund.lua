-- Takes each amount off its counter if that is still in the same window, and returns each counter
-- as it is afterwards: {spent, ends}.
-- ARGV: now, then for each key its amount, the end of the window it was paid into and the end of a
-- window opened now.
local now = tonumber(ARGV[1])
local after = {}

for i, key in ipairs(KEYS) do
  local stored = redis.call('HMGET', key, 'spent', 'ends')
  local spent, ends = tonumber(stored[1]), tonumber(stored[2])
  if ends == tonumber(ARGV[3 * i]) then
    spent = spent - tonumber(ARGV[3 * i - 1])
    if spent > 0 then
      redis.call('HSET', key, 'spent', spent)
    else
      redis.call('DEL', key)
    end
  end
  local open = ends and ends > now and spent > 0
  after[i] = open and {spent, ends} or {0, tonumber(ARGV[3 * i + 1])}
end

return after
