# Builds and drops hashes of arrays of strings.
use strict;
use warnings;

my $total = 0;
for my $round (1 .. 12) {
    my %by_key;
    push @{ $by_key{ $_ * 7919 % 20011 } }, "word$_ " x (1 + $_ % 5) for 1 .. 60000;
    $total += length join ',', map { sort @$_ } values %by_key;
}
print "$total\n";
