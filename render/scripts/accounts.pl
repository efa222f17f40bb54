#!/usr/bin/perl
# Converges Slurm's accounting to the state that the input files declare.
#
# The tables, steps and objects come from the Go package accounts, whose planner
# runs the same steps on a recorded state. The script needs only perl-base, which
# every Ubuntu image has, and passes no value to a shell.
#
# Exit status 0: converged. 1: a command failed, so a retry may help. 2: a daemon timed out.
use strict;
use warnings;
use POSIX qw(mktime strftime);
use Socket qw(getaddrinfo EAI_NONAME);

$| = 1;
$ENV{TZ} = 'UTC';
my $daemon_timeout = $ENV{WAIT_SECONDS} // 0;
my $node_timeout = $ENV{WAIT_FOR_NODES_SECONDS} // 0;
my (%tables, @tables, %steps, @required_tres, $max_batch_size, @failures, @notes, $has_failed_change);

# SUMMARY_FILE is the termination message, which "kubectl describe pod" displays.
sub exit_with_summary {
    my ($status, @lines) = @_;
    print "$_\n" for @lines;
    if ($ENV{SUMMARY_FILE} && open my $summary, '>', $ENV{SUMMARY_FILE}) {
        print $summary substr(join("\n", @lines), 0, 4000);
    }
    exit $status;
}

# Returns whether @command succeeded, and its output.
sub run_command {
    my ($capture_stderr, @command) = @_;
    my $pid = open(my $pipe, '-|') // die "fork: $!";
    if (!$pid) {
        open STDERR, '>&', STDOUT if $capture_stderr;
        exec { $command[0] } @command or POSIX::_exit(127);
    }
    my $output = do { local $/; <$pipe> } // '';
    return (close($pipe), $output);
}

sub wait_until {
    my ($description, $is_ready) = @_;
    my $deadline = time + $daemon_timeout;
    print "Waiting for $description.\n";
    while (1) {
        my ($ok, $reason) = $is_ready->();
        return if $ok;
        exit_with_summary(2, "Timed out after $daemon_timeout seconds of waiting for $description:", $reason, $ENV{TIMEOUT_HINT} // ()) if time >= $deadline;
        sleep 1;
    }
}

# A row's ownership is + (owned), = (built-in), ? (create only), ~ (external) or - (absent).
sub read_input {
    while (my $line = <>) {
        chomp $line;
        my ($kind, @f) = split /\|/, $line;
        if ($kind eq 'batch') {
            $max_batch_size = $f[0];
        } elsif ($kind eq 'tres') {
            @required_tres = @f;
        } elsif ($kind eq 'table') {
            push @tables, $tables{ $f[0] } =
              { name => $f[0], key_columns => [split /,/, $f[1]], reports_drift => $f[2], format => [split /,/, $f[3]], show_command => $f[4], rows => [], filters => {} };
        } elsif ($kind eq 'filter') {
            $tables[-1]{filters}{ $f[0] } = $f[1] // '';
        } elsif ($kind eq 'column') {
            $tables[-1]{columns}{ $f[0] } = { name => $f[0], type => $f[1], is_optional => $f[2], survives_delete => $f[3], unset_value => $f[4] // '', clear_value => $f[5] // '' };
        } elsif ($kind eq 'bootstrap' || $kind eq 'step') {
            my $t = $tables{ $f[1] };
            push @{ $steps{$kind} }, { action => $f[0], table => $t, is_batched => $f[2], command => $f[3], columns => [map { $t->{columns}{$_} } split /,/, $f[4] // ''] };
        } else {
            my $t = $tables{ substr $kind, 1 } or die "line $. of the input has the unknown kind $kind";
            my @key = map { shift(@f) // '' } @{ $t->{key_columns} };
            my %cells = map { /^(\w+)=([^"]*)(?:"(.*))?$/ ? ($1, { input => $2, display => $3 // $2 }) : () } @f;
            my $id = join '|', @key;
            push @{ $t->{rows} }, $t->{rows_by_id}{$id} = { ownership => substr($kind, 0, 1), key => \@key, id => $id, cells => \%cells };
        }
    }
}

sub list_records {
    my ($t) = @_;
    my ($ok, $output) = run_command(0, split / /, $t->{show_command});
    exit_with_summary(1, "Failed: $t->{show_command}") if !$ok;
    my @lines = split /\n/, $output;
    my @format = @{ $t->{format} };
    return map { s/ (?:Comment|KV)=.*//; +{ map { /^(\w+)=(?!\(null\)$)(.*)/ } split / / } } grep { /^\w+=/ } @lines if !@format;
    shift @lines;
    return map { my %values; @values{@format} = split /\|/, $_, scalar @format; \%values } grep { tr/|// >= $#format } @lines;
}

sub load_current_state {
    my %records_by_command;
    for my $t (@_) {
        $t->{current} = {};
        for my $values (@{ $records_by_command{ $t->{show_command} } //= [list_records($t)] }) {
            next if grep { my ($value, $required) = ($values->{$_} // '', $t->{filters}{$_}); $required eq '*' ? $value eq '' : $value ne $required } keys %{ $t->{filters} };
            $t->{current}{ join '|', map { $values->{$_} // '' } @{ $t->{key_columns} } } //= {%$values};
        }
    }
}

sub get_current_value { my ($t, $id, $column_name) = @_; ($t->{current}{$id} // {})->{$column_name} // '' }

sub get_declared_value { my ($row, $column_name) = @_; ($row->{cells}{$column_name} // {})->{display} // '' }

sub parse_unix_time { $_[0] =~ /^(\d+)-(\d+)-(\d+)T(\d+):(\d+):(\d+)$/ ? mktime($6, $5, $4, $3, $2 - 1, $1 - 1900) : 0 }

# Slurm rejects a start time in the past, advances that of a recurring reservation, and purges an expired one.
sub resolve_start_times {
    my ($t, $now) = @_;
    for my $row (grep { $_->{ownership} eq '+' } @{ $t->{rows} }) {
        my ($start, $end, $recurrence) = @{ $row->{cells} }{qw(StartTime EndTime Recurrence)};
        if ($end && parse_unix_time($end->{input}) <= $now) {
            $row->{ownership} = '~';
            push @notes, "Note: reservation $row->{id} has expired; remove it from the block.";
            next;
        }
        my $displayed = get_current_value($t, $row->{id}, 'StartTime');
        my ($current, $declared, $is_equivalent) = (parse_unix_time($displayed), parse_unix_time($start->{input}), $start->{input} eq 'now');
        if ($recurrence && !$is_equivalent) {
            my ($period, $weekdays) = split /,/, $recurrence->{input};
            my $next = $declared + ($declared < $now ? int(($now - $declared + $period - 1) / $period) * $period : 0);
            $next += $period while $next > $declared && index($weekdays, (gmtime $next)[6]) < 0;
            $is_equivalent = $declared <= $current && $current <= $next && ($current - $declared) % $period == 0;
            $start->{input} = strftime('%Y-%m-%dT%H:%M:%S', gmtime $next);
        } elsif (!$is_equivalent && $declared < $now) {
            ($start->{input}, $is_equivalent) = ('now', $current <= $now);
        }
        $start->{display} = $displayed if $is_equivalent && $displayed ne '';
    }
}

sub split_items {
    my ($type, $list) = @_;
    return split /[,;]/, lc $list if $type ne 'hostlist' || $list !~ /\[/;
    return split /\n/, lc((run_command(0, qw(scontrol show hostnames), $list))[1]);
}

sub subtract_items {
    my ($type, $list, $excluded_list) = @_;
    my %is_excluded = map { $_ => 1 } split_items($type, $excluded_list);
    return grep { !$is_excluded{$_} } split_items($type, $list);
}

sub matches_declared_value {
    my ($type, $current, $declared) = @_;
    return lc $current eq lc $declared if $type eq 'string';
    return $declared eq '*' || $current eq $declared
      || ($type eq 'oneof' || !subtract_items($type, $declared, $current)) && ($type eq 'subset' || !subtract_items($type, $current, $declared));
}

# Returns the settings that change an object's current values to the declared ones.
sub diff_settings {
    my ($t, $row, @columns) = @_;
    my @settings;
    for my $c (@columns) {
        my ($current, $declared) = (get_current_value($t, $row->{id}, $c->{name}), $row->{cells}{ $c->{name} });
        next if !$declared && ($c->{is_optional} || $current eq '');
        $declared //= { input => $c->{clear_value}, display => $c->{unset_value} };
        next if matches_declared_value($c->{type}, $current eq '' ? $c->{unset_value} : $current, $declared->{display});
        my @values = $declared->{input};
        if ($c->{type} eq 'tres') {
            my %is_declared = map { s/=.*//r => 1 } @values = split_items('tres', $declared->{input});
            push @values, map { "$_=-1" } grep { !$is_declared{$_} } map { s/=.*//r } split_items('tres', $current);
        }
        push @settings, "$c->{name}=" . join ',', @values;
    }
    return @settings;
}

sub format_settings {
    my (undef, $row, @columns) = @_;
    return [map { "$_=$row->{cells}{$_}{input}" } grep { $row->{cells}{$_} && $row->{cells}{$_}{input} ne '' } map { $_->{name} } @columns];
}

sub describe_object {
    my ($t, $id) = @_;
    my @key = split /\|/, $id, -1;
    return "$t->{name} " . (@key == 3 ? "$key[0] in $key[1]/$key[2]" =~ s{/$}{}r : join '@', @key);
}

sub is_managed { $_[0]{ownership} =~ /[+=]/ }

sub get_ownership { my ($t, $id) = @_; ($t->{rows_by_id}{$id} // {})->{ownership} // '' }

sub is_pending_delete { my ($t, $row) = @_; $row->{ownership} eq '-' && $t->{current}{ $row->{id} } }

# Slurm deletes an account with all its descendants. This maps an account to a descendant that is not absent.
my %retained_descendant;
sub find_retained_descendants {
    my ($t) = @_;
    load_current_state($t);
    for my $name (sort grep { get_ownership($t, $_) ne '-' } keys %{ $t->{current} }) {
        my $ancestor = $name;
        $retained_descendant{$ancestor} = $name while ($ancestor = get_current_value($t, $ancestor, 'Parent')) ne '' && !defined $retained_descendant{$ancestor};
    }
}

# Returns the accounts above an account or a user's association, nearest first.
sub list_ancestors {
    my ($t, $id) = @_;
    my @names;
    my $name = $t == $tables{account} ? get_current_value($t, $id, 'Parent') : (split /\|/, $id)[1];
    for (; $name ne ''; $name = get_current_value($tables{account}, $name, 'Parent')) { push @names, $name }
    return @names;
}

# Returns the objects that set only one of QOS and DefaultQOS below an account whose QOS will change, deepest first.
sub list_pin_candidates {
    my ($t) = @_;
    my $accounts = $tables{account};
    my @columns = @{ $accounts->{columns} }{qw(Parent QOS DefaultQOS)};
    my %is_changing = map { $_->{id} => 1 } grep { is_managed($_) && diff_settings($accounts, $_, @columns) } @{ $accounts->{rows} };
    my $has_default = grep { $_->{DefaultQOS} } values %{ $accounts->{current} }, map { $_->{cells} } @{ $accounts->{rows} };
    my @candidates;
    for my $id (keys %{ $t->{current} }) {
        my ($list, $default) = map { get_current_value($t, $id, $_) } qw(QOS DefaultQOS);
        next if ($list eq '') == ($default eq '') || $default eq '' && !$has_default;
        my @key = split /\|/, $id, -1;
        my @ancestors = list_ancestors($t, $id);
        my $is_modifiable = get_ownership($t, $id) =~ /[-+=]/ || @key > 1 && get_ownership($accounts, $key[1]) eq '-' && get_ownership($tables{user}, $key[0]) ne '-';
        push @candidates, { id => $id, key => \@key, depth => scalar @ancestors } if $is_modifiable && grep { $is_changing{$_} } @ancestors;
    }
    return sort { $b->{depth} <=> $a->{depth} || join("\0", @{ $a->{key} }) cmp join("\0", @{ $b->{key} }) } @candidates;
}

# Each action returns the settings of its command, or undef if the object needs no command.
my %actions = (
    add => sub {
        my ($t, $row, @columns) = @_;
        return if $t->{current}{ $row->{id} } || $row->{ownership} !~ /[+?]/;
        my @assigned = grep { $row->{cells}{ $_->{name} } && !$_->{survives_delete} } @columns;
        $t->{current}{ $row->{id} } = { map { $_->{name} => get_declared_value($row, $_->{name}) } @assigned };
        return format_settings(@_);
    },
    'set-all' => sub { is_managed($_[1]) && diff_settings(@_) ? format_settings(@_) : undef },
    set => sub {
        my @settings = is_managed($_[1]) ? diff_settings(@_) : ();
        return @settings ? \@settings : undef;
    },
    delete => sub { is_pending_delete(@_) ? [] : undef },
    'delete-unused' => sub {
        my ($t, $row) = @_;
        return if !is_pending_delete(@_);
        my $descendant = $t == $tables{account} ? $retained_descendant{ $row->{id} } : undef;
        return [] if !$has_failed_change && !defined $descendant;
        my $reason = $has_failed_change ? 'an earlier command failed, so the object may still be in use'
          : "its sub-account $descendant would be deleted too; give $descendant another parent, or mark it absent";
        push @failures, 'NOT DELETED: ' . describe_object($t, $row->{id}) . ": $reason.";
        return;
    },
    'delete-stale' => sub {
        my ($t, $row) = @_;
        return is_managed($row) && $t->{current}{ $row->{id} } && diff_settings(@_) && delete $t->{current}{ $row->{id} } ? [] : undef;
    },
    prune => sub {
        my ($t, $row, $c) = @_;
        my $current = get_current_value($t, $row->{id}, $c->{name});
        my $undeclared = join ',', subtract_items($c->{type}, $current, get_declared_value($row, $c->{name}));
        return if !is_managed($row) || $undeclared eq '';
        my $remaining = $t->{current}{ $row->{id} }{ $c->{name} } = join ',', subtract_items($c->{type}, $current, $undeclared);
        return ["$c->{name}=$remaining"];
    },
    'reset-default' => sub {
        my (undef, $row) = @_;
        return is_pending_delete(@_) && get_declared_value($tables{user}{rows_by_id}{ $row->{key}[0] }, 'DefaultAccount') eq $row->{key}[1] ? [] : undef;
    },
    'pin-qos' => sub {
        my ($t, $row) = @_;
        my ($list, $default) = map { get_current_value($t, $row->{id}, $_) } qw(QOS DefaultQOS);
        return if $list =~ /^[-+]/;    # a relative list guarantees no QOS
        my $name = $default eq '' ? 'DefaultQOS' : 'QOS';
        my ($inherited) = ((grep { /^[^-+]/ } map { get_current_value($tables{account}, $_, $name) } list_ancestors($t, $row->{id})), '');
        my @items = split_items('set', $list);
        my ($value) = $default ne '' ? join(',', subtract_items('set', $inherited, $default), $default)
          : ((grep { $_ eq $inherited } @items), (grep { $_ eq 'normal' } @items), @items);
        $t->{current}{ $row->{id} }{$name} = $value;
        return ["$name=$value"];
    },
);

sub apply_command {
    my (@command) = @_;
    print "+ @command\n";
    my $deadline = time + $node_timeout;
    while (1) {
        my ($ok, $output) = run_command(1, @command);
        return if $ok;
        $output =~ s/\s+$//;
        my $needs_nodes = $command[1] eq 'create' && $output =~ /nodes are busy|node configuration is not available|Invalid node name/i;
        $has_failed_change ||= !grep { $_ eq 'delete' } @command[1, 2];
        return push @failures, "Failed: @command\n$output" if !$needs_nodes;
        return push @notes, "NOT MADE: $command[2] needs workers that are not running, or are reserved. When they are available, run: @command" if time >= $deadline;
        sleep 5;
    }
}

sub apply_step {
    my ($step) = @_;
    my (@batches, %open_batches);
    find_retained_descendants($step->{table}) if $step->{action} eq 'delete-unused' && $step->{table} == $tables{account};
    for my $row ($step->{action} eq 'pin-qos' ? list_pin_candidates($step->{table}) : @{ $step->{table}{rows} }) {
        my $settings = $actions{ $step->{action} }->($step->{table}, $row, @{ $step->{columns} }) or next;
        my ($name, @key_tail) = @{ $row->{key} };
        my $batch = \$open_batches{ join '|', @key_tail, @$settings };
        push @batches, $$batch = { key_tail => \@key_tail, settings => $settings } if !$$batch || !$step->{is_batched} || @{ $$batch->{names} } == $max_batch_size;
        push @{ $$batch->{names} }, $name;
    }
    for my $batch (@batches) {
        my @key = (join(',', @{ $batch->{names} }), @{ $batch->{key_tail} });
        my @args = map { !/^(\w+)=\{(\d)\}$/ ? $_ : $key[$2 - 1] ne '' ? "$1=$key[$2 - 1]" : $step->{action} eq 'add' ? () : qq($1="") } split / /, $step->{command};
        apply_command(@args, @{ $batch->{settings} });
    }
}

sub report_drift {
    my @reporting_tables = grep { $_->{reports_drift} } @tables;
    load_current_state(@reporting_tables);
    for my $t (@reporting_tables) {
        print 'Drift: ', describe_object($t, $_), " is not declared, and is left unchanged.\n" for sort grep { !$t->{rows_by_id}{$_} } keys %{ $t->{current} };
    }
}

sub create_missing_qos {
    ($has_failed_change, @failures) = ();
    load_current_state($tables{QOS});
    apply_step($_) for @{ $steps{bootstrap} };
}

read_input();

# A controller with saved state starts without slurmdbd, and recovers from an exit caused by a missing QOS.
exit_with_summary(0, 'The controller has saved state, so the accounts Job creates the QOS.') if -e ($ENV{SKIP_WITH_FILE} // '');

# During an upgrade that enables accounting, slurmdbd does not exist yet.
if (my $host = $ENV{SKIP_WITHOUT_HOST}) {
    my ($error) = getaddrinfo($host, '');
    exit_with_summary(0, "The host $host does not exist yet, so the accounts Job creates the QOS.") if $error == EAI_NONAME;
}

# The commands authenticate through sackd, which reads the key.
my $sackd_pid = $ENV{SLURM_SACK_KEY} && (fork // die "fork: $!");
if (defined $sackd_pid && $sackd_pid eq '0') {
    exec qw(sackd -D) or POSIX::_exit(127);
}
END { kill 'KILL', $sackd_pid if $sackd_pid }

wait_until('slurmdbd', sub { run_command(1, qw(timeout 30 sacctmgr -nP show qos format=Name)) });
create_missing_qos();
create_missing_qos() if @failures;    # a concurrent run may have created the same QOS

if (!$steps{step}) {
    push @failures, map { "A partition refers to the external QOS $_->{id}, which is missing, so slurmctld would exit. Create it first." }
      grep { !$tables{QOS}{current}{ $_->{id} } } @{ $tables{QOS}{rows} };
} elsif (!@failures) {
    wait_until('slurmctld', sub { run_command(1, qw(timeout 30 scontrol ping)) });
    wait_until("a controller that tracks @required_tres", sub {
        my %is_tracked = map { lc(s/\|$//r =~ tr{|}{/}r) => 1 } split /\n/, (run_command(0, qw(sacctmgr -nP show tres), 'format=Type,Name'))[1];
        my @missing = grep { !$is_tracked{$_} } @required_tres;
        return (!@missing, "slurmdbd has no TRES @missing.");
    }) if @required_tres;
    load_current_state(grep { $_ != $tables{QOS} } @tables);
    for my $t (@tables{qw(QOS account)}) {
        push @notes, map { "Note: the external $t->{name} $_->{id} does not exist, so the entries that refer to it cannot be applied; create it first." }
          grep { $_->{ownership} eq '~' && !$t->{current}{ $_->{id} } } @{ $t->{rows} };
    }
    resolve_start_times($tables{reservation}, time);
    apply_step($_) for @{ $steps{step} };
    report_drift();
}
exit_with_summary(1, @failures, @notes) if @failures;
exit_with_summary(0, @notes, 'Done.');
