-- Parses a job descriptor into a request, with the totals that Slurm derives later.

local huge, min, max, ceil, floor = math.huge, math.min, math.max, math.ceil, math.floor

-- Returns value as an integer, or nil if it is zero or equals the sentinel no_value.
local function to_optional(value, no_value)
  if value and value ~= no_value and value > 0 then return floor(value) end
end

-- Splits "gpu:a100:4" into the name "gpu:a100" and the count. A count such as "4k" has a binary unit.
local function parse_gres(item)
  local name, count, unit = item:lower():match("^(.*)[:=](%d+)([kmgtp]?)i?b?$")
  if not name then return item, 1 end
  return item:sub(1, #name), tonumber(count) * 1024 ^ (unit == "" and 0 or ("kmgtp"):find(unit))
end

-- Returns the GPU count of a list such as "cpu=2,gres/gpu:a100:4,gres/nvme:1". Records the GPU types in
-- job.gpu_types, and the counts of other generic resources in job.gres[name][scope].
local function parse_tres(tres_list, job, scope)
  local gpus = 0
  for item in (tres_list or ""):gmatch("[^,]+") do
    local gres = item:match("^gres[/:](.*)") or item:match("^gpu.*")
    local name, count = parse_gres(gres or item)
    if not gres then
      job.inexact = job.inexact or name ~= "cpu"
    elseif count > 0 and (name == "gpu" or name:find("^gpu:")) then
      job.inexact, gpus = job.inexact or gpus > 0, gpus + count
      if name ~= "gpu" then
        job.gpu_types = job.gpu_types or {}
        job.gpu_types[name:sub(5)] = true
      end
    elseif count > 0 and name ~= "none" and scope then
      job.gres[name] = job.gres[name] or {}
      job.gres[name][scope], job.inexact = count, job.inexact or scope == "per_job"
    end
  end
  return to_optional(gpus)
end

-- Counts the workers of each set in a hostlist such as "cpu-[0,2-3],gpu-1". Also returns the replica
-- count that includes the highest ordinal, because a set scales up through the lowest free ordinals.
local function count_workers(hostlist)
  local counts, replica_count, seen = {}, 0, {}
  for item in (hostlist or ""):gsub("%b[]", function(ranges) return (ranges:gsub(",", ";")) end):gmatch("[^, ]+") do
    local name, ranges = item:match("^([^[]*)%-%[?([%d;-]+)%]?$")
    for _, set in ipairs(sets) do
      for low, high in (set.features[1] == name and ranges or ""):gmatch("(%d+)%-?(%d*)") do
        for n = tonumber(low), min(tonumber(high) or tonumber(low), set.nodes - 1) do
          if not seen[name .. "-" .. n] then counts[set] = (counts[set] or 0) + 1 end
          seen[name .. "-" .. n], replica_count = true, max(replica_count, n + 1)
        end
      end
    end
  end
  return counts, replica_count
end

-- Builds the request. get_field(name) returns a field of Slurm's job descriptor.
local function parse_request(get_field)
  local function get_uint16(name) return to_optional(get_field(name), slurm.NO_VAL16) end
  local function get_uint32(name) return to_optional(get_field(name), slurm.NO_VAL) end
  local job = {
    min_nodes = get_uint32("min_nodes") or 1, max_nodes = get_uint32("max_nodes"),
    tasks = get_uint32("num_tasks"), cpus = get_uint32("min_cpus") or 1,
    cpus_per_task = get_uint16("cpus_per_task") or 1, cpus_per_node = get_uint16("pn_min_cpus") or 1,
    tasks_per_node = get_uint16("ntasks_per_node"), tasks_per_gpu = get_uint16("ntasks_per_tres"),
    mem_per_node = get_field("min_mem_per_node"), mem_per_cpu = get_field("min_mem_per_cpu"),
    exclusive = get_field("shared") == slurm.JOB_SHARED_NONE, constraint = get_field("features") or "",
    tasks_per_socket = get_uint16("ntasks_per_socket"), excluded = {}, gres = {}, constraint_nodes = 0,
  }
  job.inexact = job.constraint:find("[[*]")
  for count in job.constraint:gmatch("%*(%d+)") do -- as in "[a*1&b*2]"
    job.constraint_nodes = job.constraint_nodes + tonumber(count)
  end
  job.min_nodes = max(job.min_nodes, job.constraint_nodes)
  job.gpus = parse_tres(get_field("tres_per_job"), job, "per_job")
  local gpus_per_socket = parse_tres(get_field("tres_per_socket"), job, "per_node") -- a node has one socket
  job.gpus_per_node = parse_tres(get_field("tres_per_node"), job, "per_node") or gpus_per_socket
  job.gpus_per_task = parse_tres(get_field("tres_per_task"), job, "per_task")
  job.cpus_per_gpu = parse_tres(get_field("cpus_per_tres"), job)
  job.mem_per_gpu = parse_tres(get_field("mem_per_tres"), job)
  for _, name in ipairs { "ntasks_per_socket", "ntasks_per_core", "core_spec", "thread_spec", "segment_size" } do
    job.inexact = job.inexact or get_uint16(name) ~= nil
  end

  -- Slurm derives these totals after this script has run.
  if job.tasks_per_gpu and job.gpus then job.tasks = job.gpus * job.tasks_per_gpu end
  if job.gpus_per_task and job.gpus then job.tasks = job.tasks or floor(job.gpus / job.gpus_per_task) end
  if job.tasks_per_node and not job.tasks and job.gpus and not job.max_nodes then
    job.cpus_per_node = max(job.cpus_per_node, job.tasks_per_node * job.cpus_per_task) -- job.gpus determines the node count
  elseif job.tasks_per_node then
    job.tasks = job.tasks or job.min_nodes * job.tasks_per_node
  end
  if job.tasks and job.gpus_per_task then job.gpus = job.tasks * job.gpus_per_task end
  if job.tasks and job.tasks_per_gpu and not job.gpus_per_node then
    job.gpus = job.gpus or ceil(job.tasks / job.tasks_per_gpu)
  end
  -- The descriptor does not expose --overcommit, but with it min_cpus is less than the tasks' CPUs.
  job.overcommit = get_uint32("min_cpus") and get_uint32("num_tasks") and job.cpus < get_uint32("num_tasks") * job.cpus_per_task
  job.inexact = job.inexact or job.overcommit or job.tasks_per_gpu and job.gpus_per_node
  return job
end
