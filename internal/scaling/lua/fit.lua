-- Determines whether partitions at max_nodes can run a request, and on how many nodes.

local function has_feature(set, name)
  for _, feature in ipairs(set.features) do
    if feature == name then return true end
  end
  return false
end

local function is_declared_feature(name)
  for _, set in ipairs(sets) do
    if has_feature(set, name) then return true end
  end
  return false
end

-- Evaluates a constraint as Slurm does: groups first, then from left to right. An undeclared
-- feature matches, because it can be added at run time; Slurm validates it.
local function matches_constraint(set, constraint)
  local result, operator = true, "&"
  local flattened = constraint:gsub("%b()", function(group) return matches_constraint(set, group:sub(2, -2)) and "<yes>" or "<no>" end)
  for name, next_operator in flattened:gmatch("([^&,|]+)([&,|]?)") do
    local matches = name ~= "<no>" and (has_feature(set, name) or not is_declared_feature(name))
    if operator == "|" then result = result or matches else result = result and matches end
    operator = next_operator
  end
  return result
end

-- Returns the bracket-free constraints of which all the job's nodes must match one: "[a|b]" gives a and b.
-- With counts, "[a*1&b*2]" gives "a|b", while a single "a*2" does not constrain the other nodes.
local function expand_alternatives(constraint)
  local prefix, choices, suffix = constraint:match("^(.*)%[(.*)%](.*)$")
  if choices and choices:find("%*.*%*") then return { (choices:gsub("%*%d+&?", "|")) } end
  if constraint:find("%*") then return { "" } end
  if not choices then return { constraint } end
  local alternatives = {}
  for choice in choices:gsub("%b()", function(group) return (group:gsub("|", "\n")) end):gmatch("[^|]+") do
    alternatives[#alternatives + 1] = prefix .. "(" .. choice:gsub("\n", "|") .. ")" .. suffix
  end
  return alternatives
end

-- Returns the maximum CPUs, GPUs and tasks that the job can use on one idle node of sets[index],
-- or nil if the job cannot run there.
local function compute_capacity(index, partition, job, constraint)
  local set = sets[index]
  local cpus, gpus, nodes = set.cpus, set.gpus, set.nodes - (job.excluded[set] or 0)
  if (job.mem_per_node or 0) > set.memory or constraint ~= "" and not matches_constraint(set, constraint) then return nil end
  if job.gpu_types and not job.gpu_types[set.gpu_type or ""] then return nil end
  local mem_per_cpu = job.mem_per_cpu or (not job.mem_per_node and not job.mem_per_gpu and partition.mem_per_cpu) or 0
  if mem_per_cpu > 0 and not partition.custom_packing then
    cpus = min(cpus, floor(set.memory / mem_per_cpu))
    if cpus < set.cpus and (job.exclusive or partition.exclusive) then return nil end
  end
  local tasks = job.overcommit and huge or floor(cpus / job.cpus_per_task)
  if job.cpus_per_gpu then gpus = min(gpus, floor(cpus / job.cpus_per_gpu)) end
  if job.mem_per_gpu and not partition.custom_packing then gpus = min(gpus, floor(set.memory / job.mem_per_gpu)) end
  if gpus < set.gpus and (job.exclusive or partition.exclusive) then return nil end -- the job gets, and pays for, every GPU
  if job.gpus_per_node then gpus = gpus >= job.gpus_per_node and job.gpus_per_node or 0 end
  tasks = min(tasks, job.tasks_per_node or job.tasks_per_socket or huge) -- a node has one socket
  for name, request in pairs(job.gres) do
    local count = set.gres and set.gres[name] or 0
    if count < (request.per_node or 1) then return nil end
    if request.per_task then tasks = min(tasks, floor(count / request.per_task)) end
  end
  if job.gpus_per_task then
    tasks = min(tasks, floor(gpus / job.gpus_per_task))
    gpus = tasks * job.gpus_per_task
  elseif job.tasks_per_gpu then
    gpus = min(gpus, floor(min(tasks, gpus * job.tasks_per_gpu) / job.tasks_per_gpu))
    tasks = gpus * job.tasks_per_gpu
  end
  if job.cpus_per_gpu and not job.tasks_per_node and not job.overcommit and (job.min_nodes > 1 or (job.tasks or 1) > tasks) then
    -- On several nodes, the job has only the CPUs of its GPUs.
    tasks = (job.tasks or 1) > (job.gpus or huge) * job.cpus_per_gpu and 0 or min(tasks, gpus * job.cpus_per_gpu)
  end
  -- Slurm requires room for all of ntasks_per_node on each node and, with GPUs, that many tasks.
  if job.tasks_per_node and min(tasks, (job.gpus or job.gpus_per_node) and job.tasks or huge) < job.tasks_per_node then return nil end
  if cpus < job.cpus_per_node or tasks < 1 or gpus < (job.gpus_per_node or job.gpus and 1 or 0) then return nil end
  return { set = index, cpus = cpus, gpus = gpus, tasks = tasks, nodes = nodes, mem_per_cpu = mem_per_cpu }
end

-- Selects at most limit nodes, in descending order of resource, until their total reaches required.
-- Returns the node count and the total.
local function select_nodes(capacities, resource, required, limit)
  table.sort(capacities, function(a, b) return a[resource] > b[resource] end)
  local count, total = 0, 0
  for _, capacity in ipairs(capacities) do
    if total >= required or count == limit then break end
    local selected = min(limit - count, capacity.nodes, max(1, ceil((required - total) / capacity[resource])))
    count, total = count + selected, total + selected * capacity[resource]
  end
  return count, total
end

-- Returns the reason that no node of a partition can run the job.
local function explain_no_match(job, name)
  local available = {}
  for _, index in ipairs(partitions[name]) do
    available["gpu:" .. (sets[index].gpu_type or "")] = huge
    for gres, count in pairs(sets[index].gres or {}) do available[gres] = max(available[gres] or 0, count) end
  end
  local missing = {}
  for gpu_type in pairs(job.gpu_types or {}) do
    if not available["gpu:" .. gpu_type] then missing[#missing + 1] = "GPUs of type " .. gpu_type end
  end
  for gres, request in pairs(job.gres) do
    local count = max(request.per_node or 1, request.per_task or 1)
    if (available[gres] or 0) < count then missing[#missing + 1] = ("the generic resource %s:%.0f"):format(gres, count) end
  end
  table.sort(missing)
  if #missing > 0 then return ("no node of partition %s has %s"):format(name, table.concat(missing, " or ")) end
  local set = sets[partitions[name][1]]
  return ("no node of partition %s has the CPUs, memory, GPUs and features that the job needs on each node (%s has %d CPUs, %d MiB and %d GPUs)")
    :format(name, set.features[1], set.cpus, set.memory, set.gpus)
end

local RESOURCES = { { "gpus", "GPUs" }, { "cpus", "CPUs" }, { "tasks", "tasks" } }

-- Fits the job to the nodes of one partition that match constraint. Returns nil and the reason, or:
-- nodes, the matching node count; min_nodes, the fewest of them that can run the job; and
-- sufficient_nodes, a count that can run it whichever sets provide the nodes.
local function fit_alternative(job, name, constraint)
  local partition, capacities, nodes = partitions[name], {}, 0
  local fit = { partition = name, capacities = capacities, min_nodes = job.min_nodes, sufficient_nodes = job.min_nodes }
  for _, index in ipairs(partition) do
    local capacity = compute_capacity(index, partition, job, constraint)
    if capacity then
      capacities[#capacities + 1] = capacity
      nodes, fit.autoscaled = nodes + capacity.nodes, fit.autoscaled or sets[index].autoscaled
    end
  end
  if #capacities == 0 then return nil, explain_no_match(job, name) end
  if job.min_nodes > nodes then
    return nil, ("the job needs %d nodes, and partition %s has at most %d that match the request"):format(job.min_nodes, name, nodes)
  end

  local limit = min(nodes, job.max_nodes or huge, job.tasks or huge)
  for _, resource in ipairs(RESOURCES) do
    local key, required = resource[1], job[resource[1]]
    if required and required > 0 then
      local count, total = select_nodes(capacities, key, required, limit)
      if required > total then
        return nil, ("the job needs %d %s, and partition %s provides at most %d, on %d node(s)"):format(required, resource[2], name, total, limit)
      end
      fit.min_nodes = max(fit.min_nodes, count)
      fit.sufficient_nodes = max(fit.sufficient_nodes, ceil(required / capacities[#capacities][key]))
    end
  end
  fit.nodes, fit.sufficient_nodes = nodes, min(fit.sufficient_nodes, nodes)
  return fit
end

-- Returns each feature count such as "a*2" with the sets of a partition that match it, or nil and the reason that too few do.
local function match_feature_counts(job, name)
  local feature_counts = {}
  if job.constraint_nodes == 0 then return feature_counts end
  if job.constraint_nodes > (job.max_nodes or huge) then return nil, "the feature counts of --constraint exceed --nodes" end
  for features, count in job.constraint:gsub("%b()", function(group) return (group:gsub("&", ",")) end):gmatch("([^%]%[&*]+)%*(%d+)") do
    local matching, nodes = { count = tonumber(count) }, 0
    for _, index in ipairs(partitions[name]) do
      if matches_constraint(sets[index], features) then matching[#matching + 1], nodes = index, nodes + sets[index].nodes end
    end
    if nodes < matching.count then
      return nil, ("the job needs %s nodes with %s, and partition %s has at most %d"):format(count, features, name, nodes)
    end
    feature_counts[#feature_counts + 1] = matching
  end
  return feature_counts
end

-- Appends each fit of the job in one partition to fits. Returns the one with the fewest nodes, or nil and the reason.
local function fit_partition(job, name, fits)
  local feature_counts, first_reason = match_feature_counts(job, name)
  if first_reason then return nil, first_reason end
  local best
  for _, constraint in ipairs(expand_alternatives(job.constraint)) do
    local fit, reason = fit_alternative(job, name, constraint)
    if fit then fit.feature_counts = feature_counts end
    if fit and (not best or fit.min_nodes < best.min_nodes) then best = fit end
    fits[#fits + 1], first_reason = fit, first_reason or reason
  end
  if best then return best end
  return nil, first_reason
end

-- Fits the job to a comma-separated list of partitions. The result lists those that can run it, with
-- node counts that are valid in each. A partition with unmanaged nodes is assumed to fit.
local function fit_partitions(job, partition_list)
  local placement, reasons = { min_nodes = huge, sufficient_nodes = 1, nodes = 0, fits = {} }, {}
  for name in partition_list:gmatch("[^,]+") do
    local fit, reason = { min_nodes = job.min_nodes, sufficient_nodes = 1, nodes = huge }, nil
    if partitions[name] then fit, reason = fit_partition(job, name, placement.fits) end
    job.inexact = job.inexact or not partitions[name] or partitions[name].custom_packing
    if fit then
      placement[#placement + 1] = name
      placement.min_nodes, placement.nodes = min(placement.min_nodes, fit.min_nodes), max(placement.nodes, fit.nodes)
      placement.sufficient_nodes = max(placement.sufficient_nodes, fit.sufficient_nodes)
      placement.autoscaled = placement.autoscaled or fit.autoscaled
    end
    reasons[#reasons + 1] = reason
  end
  placement.reason = #reasons > 0 and table.concat(reasons, "; ") or nil
  return placement
end
