-- Pays every charge or none, and returns each counter as it was: {spent, ends}.
-- ARGV: now, then for each key its amount, its limit and the end of a window opened now.
local now = tonumber(ARGV[1])
local before, fits = {}, true

for i, key in ipairs(KEYS) do
  local amount, limit = tonumber(ARGV[3 * i - 1]), tonumber(ARGV[3 * i])
  local stored = redis.call('HMGET', key, 'spent', 'ends')
  local spent, ends = tonumber(stored[1]), tonumber(stored[2])
  if not ends or ends <= now then
    spent, ends = 0, tonumber(ARGV[3 * i + 1])
  end
  before[i] = {spent, ends}
  fits = fits and (amount == 0 or spent + amount <= limit)
end

for i, key in ipairs(KEYS) do
  local amount, spent, ends = tonumber(ARGV[3 * i - 1]), before[i][1], before[i][2]
  if fits and amount > 0 then
    redis.call('HSET', key, 'spent', spent + amount, 'ends', ends)
    if spent == 0 then
      redis.call('PEXPIRE', key, ends - now)
    end
  end
end

return before
